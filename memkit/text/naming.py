"""What a new note is called and tagged."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

# Names that are rarely anything else in prose, and file endings that stand for some of them.
_TECHNOLOGIES = """
android angular ansible aws azure bash celery clojure cloudflare cmake css cuda cypress django docker dotnet
dynamodb elasticsearch electron elixir eslint fastapi firebase flask flutter gcp git github gitlab golang gradle
grafana graphql grpc haskell helm html ios java javascript jenkins jest jwt kafka kotlin kubernetes laravel linux
lua macos maven mcp mongodb mypy mysql nextjs nginx nodejs npm numpy oauth openapi pandas php playwright postgres
prisma prometheus pydantic pytest python pytorch rabbitmq rails react redis ruby rust s3 scala sentry slack sql
sqlalchemy sqlite ssh stripe supabase svelte swift systemd tailwind telegram tensorflow terraform tls typescript
vercel vim vite vitest vue wasm webpack websocket
"""
TECHNOLOGIES = frozenset(_TECHNOLOGIES.split())
_SPELLINGS = {
    ".py": "python", ".js": "javascript", ".ts": "typescript", ".tsx": "react", ".jsx": "react", ".go": "golang",
    ".rs": "rust", ".rb": "ruby", ".kt": "kotlin", ".cs": "dotnet", ".tf": "terraform", "k8s": "kubernetes",
    "postgresql": "postgres", "dockerfile": "docker", "websockets": "websocket", "oauth2": "oauth",
}  # fmt: skip


def technologies(text: str) -> Counter[str]:
    words = Counter(re.findall(r"\.?[a-z][a-z0-9]*", text[:20_000].lower()))
    found = Counter[str]()
    for word, count in words.items():
        if (name := _SPELLINGS.get(word, word.lstrip("."))) in TECHNOLOGIES:
            found[name] += count
    return found


def tags(given: Iterable[str], title: str, text: str) -> list[str]:
    """The given tags, then up to three technologies that the note is about."""
    chosen = {tag.casefold(): tag for tag in given}
    found = [name for name, _ in technologies(f"{title} {title} {text}").most_common(3)]
    return [*chosen.values(), *(name for name in found if name not in chosen)]


def slug(title: str) -> str:
    """A title in any script as a readable part of a file name."""
    decomposed = unicodedata.normalize("NFKD", title[:300]).lower()
    text = unicodedata.normalize("NFC", re.sub("(?<=[a-z])[\u0300-\u036f]+|['’]", "", decomposed))
    words = "".join(c if unicodedata.category(c)[0] in "LMN" and c != "\ufe0f" else " " for c in text).split()
    name = "-".join(words)
    if len(name) > 50:  # At four bytes a character, this still fits every file system.
        name = name[:51].rpartition("-")[0] if "-" in name[25:51] else name[:50]
    return name or "note"
