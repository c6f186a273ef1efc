"""What people say about answers: ratings, comments, review requests and corrections."""
