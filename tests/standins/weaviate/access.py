"""API keys and the admin list, after usecases/auth."""

from dataclasses import dataclass, field

from standins.weaviate.refusals import Forbidden, Unauthenticated


@dataclass(frozen=True)
class Access:
    users_by_key: dict[str, str] = field(default_factory=dict)
    anonymous: bool = True
    admins: frozenset[str] | None = None
    """None turns the admin list off, which lets every user do everything."""
    readers: frozenset[str] = frozenset()
    unlisting: frozenset[str] = frozenset()
    """Users whose RBAC role lacks `read_tenants`."""
    undeleting: frozenset[str] = frozenset()
    """Those whose role lacks `delete_data`. No more of RBAC is modelled."""

    @classmethod
    def with_keys(cls, *, admin, reader):
        users = {admin: "admin", reader: "reader"}
        return cls(users, False, frozenset({"admin"}), frozenset({"reader"}))

    def identify(self, authorization):
        if not (authorization or "").startswith("Bearer "):
            if self.anonymous:
                return "anonymous"
            raise Unauthenticated("anonymous access not enabled")
        user = self.users_by_key.get(authorization.removeprefix("Bearer "))
        if user is None:
            raise Unauthenticated("invalid api key")
        return user

    def may_list(self, user):
        return user not in self.unlisting and (self.admins is None or self._is_known(user))

    def _is_known(self, user):
        return user in self.admins or user in self.readers

    def authorize_deleting(self, user):
        if user in self.undeleting:
            raise Forbidden(f"rbac: authorization, forbidden action: user '{user}'")

    def authorize(self, user, *, write):
        if self.admins is None or user in self.admins or (user in self.readers and not write):
            return
        raise Forbidden(
            f"adminlist: authorization, forbidden action: user '{user}' has insufficient "
            f"permissions to {'write' if write else 'read'}"
        )
