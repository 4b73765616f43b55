"""A chat completion, and the class and the confidence that it gives."""

import json
import math
import re
from contextlib import suppress

from pydantic import BaseModel, Field

from stopwise.connectors.llm.question import KEY

_FENCE = re.compile(r"^```\w*|```$")


class Token(BaseModel):
    token: str
    logprob: float | None
    bytes: list[int] | None = None
    top_logprobs: list["Token"] | None = None


class Logprobs(BaseModel):
    content: list[Token] | None = None


class Message(BaseModel):
    content: str | None = None


class Choice(BaseModel):
    message: Message = Message()
    finish_reason: str | None = None
    logprobs: Logprobs | None = None


class Usage(BaseModel):
    prompt_tokens: int = 0
    completion_tokens: int = 0


class Completion(BaseModel):
    choices: list[Choice] = Field(min_length=1)
    usage: Usage | None = None


def verdict(choice: Choice, classes: list[str]) -> tuple[str | None, float | None]:
    """A class counts only as the whole reply: "not spam" names none."""
    text = _FENCE.sub("", (choice.message.content or "").rpartition("</think>")[2].strip()).strip()
    said = text if choice.finish_reason != "length" else ""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        value = json.loads(text, parse_int=str, parse_float=str)[KEY]
        said = str(value) if isinstance(value, str | bool) else ""
    matches = [said] if said in classes else [name for name in classes if _plain(name) == _plain(said) != ""]
    if len(matches) != 1:
        return None, None
    tokens = choice.logprobs and choice.logprobs.content
    return matches[0], _confidence(tokens or [], matches[0], classes)


def _plain(name: str) -> str:
    return name.strip(" \"'*").rstrip(".").casefold()


def _confidence(tokens: list[Token], label: str, classes: list[str]) -> float | None:
    """The label's probability among the classes. Some servers report a token's before any constraint."""
    whole = b"".join(map(_spelling, tokens))
    if (start := whole.rfind(_quoted(label))) < 0:
        return None
    replies = {name: whole[:start] + _quoted(name) for name in classes}

    def possible(text: bytes) -> set[str]:
        return {name for name, reply in replies.items() if reply.startswith(text) or text.startswith(reply)}

    confidence, before = 1.0, b""
    for token in tokens:
        after = before + _spelling(token)
        if len(after) > start and (ruled_out := possible(before) - possible(after)):
            listed = {
                before + _spelling(each): 0.0 if each.logprob is None else math.exp(min(each.logprob, 0))
                for each in [*(token.top_logprobs or ()), token]
            }
            leads = [(possible(text), share) for text, share in listed.items()]
            own = sum(share for names, share in leads if label in names)
            rivals = sum(share for names, share in leads if names and label not in names)
            if ruled_out.difference(*(names for names, _ in leads)):
                # The most that a token which is not listed can have.
                rivals += max(min(*listed.values(), 1 - sum(listed.values())), 0)
            if not own:
                return None
            confidence *= own / (own + rivals)
        before = after
    return confidence


def _spelling(token: Token) -> bytes:
    """A token may hold only part of a character."""
    return bytes(byte % 256 for byte in token.bytes) if token.bytes else token.token.encode()


def _quoted(name: str) -> bytes:
    return json.dumps(name, ensure_ascii=False).encode()
