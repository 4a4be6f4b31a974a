"""What GitHub says of a repository."""

from urllib.parse import urlencode

from pydantic import BaseModel, ValidationError

from gitmcp.errors import AuthenticationFailed, SourceUnreachable
from gitmcp.github.client import ApiResponse, GitHubClient, Login
from gitmcp.github.ledger import QuotaConsumer


class Repository(BaseModel):
    """The fields that we use of GitHub's description."""

    id: int
    full_name: str
    private: bool = True
    size: int = 0
    """In kilobytes, with all its history."""
    default_branch: str = "HEAD"


async def look_up(
    github: GitHubClient,
    name: str,
    consumer: QuotaConsumer,
    login: Login | None = None,
    attempts: int = 3,
) -> Repository | None:
    """Follows a rename. None for a repository that is absent or closed to the login."""
    answer = await github.request(f"/repos/{name}", consumer, login=login, attempts=attempts)
    return _repository(answer.json()) if found(answer) else None


async def search_public(
    github: GitHubClient, word: str, consumer: QuotaConsumer
) -> list[Repository]:
    query = urlencode({"q": f"{word} in:name is:public", "per_page": 5})
    answer = await github.request(f"/search/repositories?{query}", consumer)
    items = answer.json().get("items", []) if found(answer) else []
    return [repository for repository in map(_repository, items) if not repository.private]


def found(answer: ApiResponse) -> bool:
    if answer.status == 401:
        raise AuthenticationFailed("GitHub refused the server's token. Renew GITMCP_GITHUB_TOKEN.")
    refuse_if_unlisted(answer)
    return answer.status == 200


def refuse_if_unlisted(answer: ApiResponse) -> None:
    if answer.status == 403 and b"IP allow list" in answer.body:
        raise AuthenticationFailed(
            "No access: the organisation's IP allow list refuses this server. "
            "Have its address added."
        )


def _repository(described: object) -> Repository:
    try:
        return Repository.model_validate(described)
    except ValidationError:
        raise SourceUnreachable(
            "Source unreachable: that is not GitHub's API. Check GITMCP_GITHUB_API_URL."
        ) from None
