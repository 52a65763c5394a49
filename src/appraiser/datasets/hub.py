"""Uploading a curated dataset to the Hugging Face Hub."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from appraiser.runtime.errors import AppraiserError, import_extra

_CHECK_SECONDS = 30


def check_access(repo: str) -> None:
    """Fail before a long job, rather than after it, on a bad name or a token that cannot upload."""
    with _hub(repo) as hub:
        import_extra("huggingface_hub.utils", "hub").validate_repo_id(repo)
        if hub.get_token() is None:
            raise AppraiserError("there is no Hugging Face token. Run `hf auth login`, or set HF_TOKEN.")
        if _account(hub).get("auth", {}).get("accessToken", {}).get("role") == "read":
            raise AppraiserError("the Hugging Face token may only read. Log in with one that may write.")


def _account(hub: Any) -> dict[str, Any]:
    """Only the Hub knows whether a token is valid. Its client would wait for the answer for ever."""
    session = hub.get_session()
    usual, session.timeout = session.timeout, _CHECK_SECONDS
    try:
        return hub.whoami()
    finally:
        session.timeout = usual


def push(folder: Path, files: Sequence[str], repo: str, *, public: bool = False) -> str:
    """Upload `files` of a folder in one commit, and give the dataset's address."""
    with _hub(repo) as hub:
        api = hub.HfApi()
        created = api.create_repo(repo, repo_type="dataset", private=not public, exist_ok=True)
        if not public and not api.dataset_info(created.repo_id).private:
            raise AppraiserError(f"it exists and is public. Add --public to upload {folder} there.")
        additions = [hub.CommitOperationAdd(name, folder / name) for name in files]
        api.create_commit(created.repo_id, additions, repo_type="dataset", commit_message="Upload the curated dataset")
    return str(created)


@contextmanager
def _hub(repo: str) -> Iterator[Any]:
    hub = import_extra("huggingface_hub", "hub")
    try:
        yield hub
    except Exception as error:  # the client lets the errors of its HTTP library through
        raise AppraiserError(f"Cannot push to {repo}: {' '.join(str(error).split())}") from error
