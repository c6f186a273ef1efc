# Shared by the with-* scripts: a folder, free ports, and servers that end with the script.
folder=$(mktemp -d)
servers=()
trap 'kill -9 "${servers[@]}" 2>/dev/null || true; wait 2>/dev/null; rm -rf "$folder"' EXIT

free_port() { python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'; }

start() {
  "$@" >>"$folder/log" 2>&1 &
  servers+=($!)
}

wait_for() {
  for _ in $(seq 180); do
    "$@" >/dev/null 2>&1 && return
    kill -0 "${servers[@]}" 2>/dev/null || break
    sleep 1
  done
  tail -n 40 "$folder/log" >&2
  echo "The server did not start." >&2
  exit 1
}
