web: askwell serve
