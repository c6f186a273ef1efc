"""The three steps of an upload, and what can be done with a file afterwards."""

from time import perf_counter

from aiohttp import web

from scripts.testbed.fakes.slack.api import method
from scripts.testbed.fakes.slack.api_chat import accept, writable
from scripts.testbed.fakes.slack.content import File
from scripts.testbed.fakes.slack.workspace import Refusal

LARGEST = 2**30
LARGEST_SNIPPET = 2**20
LARGEST_KEPT = 2**25


@method("files.getUploadURLExternal", "filename length", "files:write")
def start_upload(slack, args):
    size = int(args["length"])
    if size <= 0:
        raise Refusal("missing_argument", "length must be positive")
    if size > LARGEST:
        raise Refusal("file_upload_size_restricted", f"{size} bytes")
    if args.get("snippet_type") and size > LARGEST_SNIPPET:
        raise Refusal("snippet_too_large", f"{size} bytes")
    id = slack.new_id("F")
    url = f"{slack.base_url}/files/{id}"
    slack.uploads[id] = File(id, args["filename"], size, url, snippet_type=args.get("snippet_type"))
    return {"file_id": id, "upload_url": url}


async def receive(slack, request):
    file = slack.uploads.get(request.match_info["id"])
    if not file or file.completed_at:
        raise Refusal("file_not_found", request.path)
    if request.content_type == "multipart/form-data":
        read = (await (await request.multipart()).next()).read_chunk
    else:
        read = request.content.readany
    size, kept, tail = 0, [], b""
    while chunk := await read():
        size += len(chunk)
        tail = (tail + chunk[-1024:])[-1024:]
        if size <= file.size <= LARGEST_KEPT:
            kept.append(chunk)
    if size != file.size:
        raise Refusal("length_mismatch", f"{file.size} bytes were announced and {size} sent")
    file.content, file.tail, file.uploaded_at = b"".join(kept) or None, tail, perf_counter()
    return web.Response(text=f"OK - {size}")


@method("files.completeUploadExternal", "files", "files:write")
def complete_upload(slack, args):
    files = [slack.uploads.get(entry["id"]) for entry in args["files"]]
    if not all(file and file.uploaded_at and not file.completed_at for file in files):
        raise Refusal("file_not_found", "each file must be uploaded, then completed once")
    channel, thread_ts = args.get("channel_id") or args.get("channels"), args.get("thread_ts")
    if thread_ts and not channel:
        raise Refusal("invalid_arguments", "thread_ts needs channel_id")
    if channel:
        writable(slack, channel, thread_ts)
        comment = {"text": args["initial_comment"]} if args.get("initial_comment") else {"blocks": args.get("blocks")}
        payload = accept(slack, "files.completeUploadExternal", comment) if any(comment.values()) else {}
        slack.echo_post(slack.add_message(channel, slack.bot_user, payload, thread_ts, files=files))
    for file, entry in zip(files, args["files"], strict=True):
        file.title = entry.get("title") or file.name
        file.channel, file.thread_ts, file.completed_at = channel, thread_ts, perf_counter()
    return {"files": [file.as_json() for file in files]}


@method("files.info", "file", "files:read")
def file_info(slack, args):
    return {"file": _find_file(slack, args["file"]).as_json()}


@method("files.delete", "file", "files:write", 50)
def delete_file(slack, args):
    _find_file(slack, args["file"]).deleted = True
    return {}


def download(slack, request):
    file = slack.uploads.get(request.match_info["id"])
    if request.headers.get("Authorization") != f"Bearer {slack.bot_token}" or "files:read" not in slack.scopes:
        # Slack answers bad credentials with a login page, not an error.
        return web.Response(text="<!DOCTYPE html><title>Sign in | Slack</title>", content_type="text/html")
    return web.Response(body=file.content) if file and not file.deleted else web.Response(status=404)


def _find_file(slack, id):
    file = slack.uploads.get(id)
    if not file or file.deleted:
        raise Refusal("file_deleted" if file else "file_not_found", id)
    return file
