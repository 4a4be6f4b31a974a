"""Tokens from an identity provider, and the login that MCP clients make to get one."""

import asyncio
from collections import Counter

import httpx
import jwt
import mcp
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from mcp.client.oauth import BrowserAuth

from gitmcp.errors import AuthenticationFailed, Unavailable
from gitmcp.resources.tenant import Oidc
from gitmcp_gateway.access import oidc
from gitmcp_gateway.caller import Caller
from standins.identity import OAUTH_DISCOVERY, IdentityProvider
from support.client import get
from support.repos import Repo
from support.server import Server
from support.tenancy import key_entry, repo, tenant, write_manifests

METADATA = "/.well-known/oauth-protected-resource"
AUDIENCE = "https://mcp.example/t/payments"


@pytest.fixture(scope="module")
def provider():
    with IdentityProvider() as started:
        yield started


@pytest.fixture(scope="module")
def server(provider, tmp_path_factory):
    folder = tmp_path_factory.mktemp("oidc")
    source = str(Repo(folder / "widget", {"README.md": "# Widget\n\nIt turns.\n"}))
    groups = [{"name": "payments"}, {"name": "guests", "repositories": ["open/*"]}]
    manifests = write_manifests(
        folder / "tenants.yaml",
        tenant(
            "payments",
            key_entry("ci", "ci-key"),
            auth={"oidc": {"issuer": provider.issuer, "groups": groups}},
        ),
        tenant("default", auth={"oidc": {"issuer": provider.issuer}}),
        tenant("open", auth={"anonymous": True}),
        repo("payments", "acme/widget", url=source),
        repo("default", "acme/widget", url=source),
    )
    with Server(["serve", "-f", manifests], data_dir=folder / "data") as started:
        yield started


def ping(server, token):
    return server.client("t/payments/acme/widget", token).post("ping")


@pytest.mark.parametrize(
    "path", ["t/payments/acme/widget", "t/payments/Acme/widget/?ref=main", "acme/widget"]
)
def test_the_python_sdk_gets_from_a_401_to_a_tool_result(server, provider, path):
    async def log_in_and_call():
        async with httpx.AsyncClient(follow_redirects=True) as browser:
            tabs = []

            async def open_url(url):
                tabs.append(asyncio.create_task(browser.get(url)))

            auth = BrowserAuth("Tests", open_url=open_url)
            async with mcp.Client(f"{server.url}/{path}", auth=auth) as client:
                result = await client.call_tool("fetch_widget_documentation", {})
            return result, await asyncio.gather(*tabs)

    result, tabs = asyncio.run(log_in_and_call())

    assert len(tabs) == 1
    assert "It turns." in result.content[0].text
    assert '"caller":"oidc:ada"' in server.log
    assert "eyJ" not in server.log


def test_a_401_says_where_to_log_in(server, provider):
    url = f"{server.url}{METADATA}/t/payments/acme/widget"
    challenge = f'Bearer realm="payments", resource_metadata="{url}"'

    assert ping(server, None).headers["WWW-Authenticate"] == challenge
    assert get(url).json()["authorization_servers"] == [provider.issuer]
    assert get(url).json()["resource"] == f"{server.url}/t/payments/acme/widget"


@pytest.mark.parametrize(
    "path",
    [
        f"{METADATA}/t/open/docs",
        f"{METADATA}/t/absent",
        "/.well-known/oauth-authorization-server",
        "/.well-known/openid-configuration",
        "/t/open/docs/.well-known/openid-configuration",
        "/t/open/.well-known/oauth-protected-resource",
    ],
)
def test_an_anonymous_endpoint_offers_no_login(server, path):
    assert get(server.url + path).status_code == 404


@pytest.mark.parametrize(
    ("changed", "cause"),
    [
        ({"exp": 1}, "has expired"),
        ({"exp": None}, "no exp claim"),
        ({"sub": None}, "no sub claim"),
        ({"nbf": 2**40}, "has not begun"),
        ({"iss": "https://id.example"}, "another issuer"),
        ({"aud": "https://other.example"}, "its audience is not"),
        ({"key": rsa.generate_private_key(65537, 2048)}, "not signed by the issuer"),
    ],
)
def test_a_bad_token_is_refused_with_its_cause(server, provider, changed, cause):
    reply = ping(server, provider.token(f"{server.url}/t/payments", **changed))

    assert reply.status_code == 401
    assert 'error="invalid_token"' in reply.headers["WWW-Authenticate"]
    assert cause in reply.text


def test_a_token_needs_the_issuers_signature_and_this_tenants_audience(server, provider):
    good = provider.token(f"{server.url}/t/payments")
    claims = jwt.decode(good, options={"verify_signature": False})
    header = {"kid": jwt.get_unverified_header(good)["kid"]}
    bad = [
        jwt.encode(claims, None, "none", header),
        jwt.encode(claims, "k" * 32, "HS256", header),
        *(provider.token(server.url + path) for path in ("", "/t", "/t/payments/acme/other")),
        "not.a.token",
    ]

    assert [ping(server, token).status_code for token in bad] == [401] * 6
    assert [ping(server, token).status_code for token in (good, "ci-key")] == [200] * 2


@pytest.mark.parametrize(
    ("groups", "status"),
    [(["x", "payments"], 200), ("payments", 200), (["guests"], 404), (["pay"], 403), (None, 403)],
)
def test_groups_decide_what_a_token_opens(server, provider, groups, status):
    token = provider.token(f"{server.url}/t/payments", groups=groups)

    assert ping(server, token).status_code == status


@pytest.fixture
def own_provider(monkeypatch):
    monkeypatch.setattr(oidc, "_BETWEEN_FETCHES", 0)
    with IdentityProvider() as started:
        yield started


@pytest.fixture
def verify(own_provider):
    """Checks tokens at once, and gives each one's caller or error."""
    verifier = oidc.OidcVerifier()

    async def caller_of(token, rules):
        return Caller(None, *await verifier.verify(token, rules, [AUDIENCE]))

    async def check(tokens, fields):
        rules = Oidc.model_validate({"issuer": own_provider.issuer} | fields)
        checks = (caller_of(token, rules) for token in tokens)
        return await asyncio.gather(*checks, return_exceptions=True)

    with asyncio.Runner() as runner:
        yield lambda *tokens, **fields: runner.run(check(tokens, fields))


def test_a_rotation_admits_the_new_key_and_ends_the_old(own_provider, verify):
    old = own_provider.token(AUDIENCE)
    assert verify(old)[0].name == "oidc:ada"
    own_provider.rotate("ES256")

    assert verify(own_provider.token(AUDIENCE))[0].name == "oidc:ada"
    assert isinstance(verify(old)[0], AuthenticationFailed)


def test_known_keys_serve_for_a_while_without_the_provider(own_provider, verify, monkeypatch):
    token = own_provider.token(AUDIENCE)
    verify(token)
    own_provider.down = True
    monkeypatch.setattr(oidc, "KEYS_REFRESHED", 0)
    assert verify(token)[0].name == "oidc:ada"

    monkeypatch.setattr(oidc, "KEYS_TRUSTED", 0)
    assert isinstance(verify(token)[0], Unavailable)


def test_unknown_key_ids_make_one_fetch_and_few_wait_for_it(own_provider, verify):
    verify(own_provider.token(AUDIENCE))
    own_provider.requests.clear()

    results = verify(*(own_provider.token(AUDIENCE, key_id=str(n)) for n in range(50)))

    waited = oidc.MOST_WAITING
    assert Counter(map(type, results)) == {AuthenticationFailed: waited, Unavailable: 50 - waited}
    assert [request.path for request in own_provider.requests].count("/realm/keys") == 1


def test_a_plain_oauth_server_with_a_shared_audience_and_nested_groups(own_provider, verify):
    own_provider.discovery = {OAUTH_DISCOVERY}
    token = own_provider.token(["account", "api"], realm_access={"roles": ["dev"]})
    groups = [{"name": "dev", "repositories": ["acme/*"]}]

    [caller] = verify(token, audience="api", groupsClaim="realm_access.roles", groups=groups)

    assert caller.repositories == ["acme/*"]
