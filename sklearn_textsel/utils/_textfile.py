"""The one way that text files are read."""

import codecs
import io
import os
import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import chain

from ._binary_file import BinaryFile

Source = str | os.PathLike[str] | io.BufferedIOBase | BinaryFile

# The limit on one line, and on a text that is parsed at once, such as a JSON document.
MAX_LINE_BYTES = 1 << 29
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("gb18030", "big5", "cp932", "euc-jp", "cp949", "cp1251", "cp1252"),
)
# Below this, chardet has seen only a few words, or has ruled out the true encoding.
_MIN_CONFIDENCE = 0.2
_BLOCK_BYTES = _SAMPLE_BYTES = 1 << 16
# No decoder gives a lone surrogate, so this tells a broken byte from a U+FFFD that the file itself holds.
_BROKEN = "\udfff"
codecs.register_error("textsel-mark", lambda error: (_BROKEN, error.end))


class TextFile:
    """A file or a byte stream, to be read once. A name that ends in ``.gz`` is unpacked.

    Unless `encoding` is given, it stays None until a byte that is not ASCII has been read.
    """

    def __init__(self, source: Source, encoding: str | None = None) -> None:
        self._source = BinaryFile.from_path(source) if isinstance(source, str | os.PathLike) else source
        self.encoding, self.is_stream = encoding, not isinstance(self._source, BinaryFile)
        self.name = self._source.name if isinstance(self._source, BinaryFile) else "the input"
        self._line_count = 0

    def blocks(self) -> Iterator[str]:
        """Yield runs of whole lines as they arrive. A few broken bytes become U+FFFD, with a warning."""
        decoder = _decoder(self.encoding) if self.encoding else None
        pending: list[str] = []
        pending_bytes = 0
        for block in chain(self._byte_blocks(), [b""]):
            if decoder is None and (sample := _unusual_lines([block])):
                can_reread = isinstance(self._source, BinaryFile) and self._source.size is not None
                self.encoding = _detect(_unusual_lines(self._byte_blocks()) if can_reread else sample, self.name)
                decoder = _decoder(self.encoding)
            try:
                text = decoder.decode(block, final=not block) if decoder else block.decode("ascii")
            except UnicodeError as error:
                raise ValueError(f"{self.name} is not {self.encoding} text: {error}. Check encoding=.") from None
            if _BROKEN in text:
                text = self._replace_broken(text, self._line_count)
            end = text.rfind("\n") + 1 if block else len(text)
            if end or not block:
                if lines := "".join([*pending, text[:end]]):
                    yield lines if self._line_count else lines.removeprefix("\ufeff")
                pending, pending_bytes = [], 0
            # In UTF-16, the byte 0x0A is also a part of other characters, so a line can span many blocks.
            elif (pending_bytes := pending_bytes + len(block)) > MAX_LINE_BYTES:
                raise self._build_line_limit_error()
            pending.append(text[end:])
            self._line_count += text.count("\n")

    def _build_line_limit_error(self) -> ValueError:
        return ValueError(
            f"{self.name} has a line of over {MAX_LINE_BYTES >> 20} MB, the limit, at or after line "
            f"{self._line_count + 1}. Save it with one row on each line."
        )

    def _replace_broken(self, text: str, n_lines: int) -> str:
        line, n_broken = n_lines + 1 + text.count("\n", 0, text.find(_BROKEN)), text.count(_BROKEN)
        if n_broken > 3 + 0.1 * (len(text) - len(text.encode("ascii", "ignore"))):
            raise ValueError(f"{self.name}, line {line} and on: this is not {self.encoding} text. Check encoding=.")
        message = f"{self.name}, line {line}: {n_broken} broken byte sequence(s), read as U+FFFD ({self.encoding})."
        warnings.warn(message, UnicodeWarning, stacklevel=2)
        return text.replace(_BROKEN, "\ufffd")

    def _byte_blocks(self) -> Iterator[bytes]:
        source = self._source
        if isinstance(source, BinaryFile):
            blocks = source.iter_blocks(_BLOCK_BYTES)
        else:
            blocks = iter(lambda: source.read1(_BLOCK_BYTES), b"")
        pending: list[bytes] = []
        pending_bytes = 0
        for block in blocks:
            end = len(block) if block.endswith(b"\n\0") else block.rfind(b"\n") + 1
            if pending_bytes + (block.find(b"\n") if end else len(block)) > MAX_LINE_BYTES:
                raise self._build_line_limit_error()
            if end:
                yield b"".join([*pending, block[:end]])
                pending, pending_bytes = [], 0
            pending.append(block[end:])
            pending_bytes += len(block) - end
        if pending_bytes:
            yield b"".join(pending)


def join_within_limit(name: str, blocks: Iterable[str]) -> str:
    """Concatenate `blocks`, or raise if the text of the file `name` exceeds `MAX_LINE_BYTES` characters."""
    collected, character_count = [], 0
    for block in blocks:
        if (character_count := character_count + len(block)) > MAX_LINE_BYTES:
            raise ValueError(
                f"{name} is one document of over {MAX_LINE_BYTES:,} characters, the limit. "
                "Split it, or save it as JSON Lines or CSV."
            )
        collected.append(block)
    return "".join(collected)


def read_lines(source: Source, encoding: str | None = None) -> Iterator[str]:
    """Yield the lines of a file or a byte stream, with their line ends."""
    for block in TextFile(source, encoding).blocks():
        yield from io.StringIO(block, newline="")


def _unusual_lines(blocks: Iterable[bytes]) -> bytes:
    """Collect the lines that are not ASCII. The others read alike in every encoding, and only dilute the evidence."""
    sample = b""
    for block in blocks:
        if 4 * block.count(0) > len(block) or block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return block[: len(block) // 2 * 2]  # UTF-16 cannot be cut into lines before it is decoded.
        if not block.isascii():
            sample += b"".join(line for line in block.splitlines(keepends=True) if not line.isascii())
        if len(sample) >= _SAMPLE_BYTES // 2:
            break
    return sample


def _detect(sample: bytes, name: str) -> str:
    import chardet

    found = chardet.detect(
        sample, compat_names=False, include_encodings=_ENCODINGS, no_match_encoding=None, max_bytes=len(sample)
    )
    if not (encoding := found["encoding"]) or not found["confidence"]:
        raise ValueError(
            f"{name} has broken bytes, or is not text in a supported encoding. "
            "Name its encoding, such as encoding='gb18030' or encoding='utf-8'."
        )
    is_certain = encoding.startswith("utf") or found["confidence"] >= _MIN_CONFIDENCE
    if not is_certain and (other := _other_encoding(sample, encoding)) and other != encoding:
        start = max(0, next(place for place, byte in enumerate(sample) if byte > 127) - 20)
        first, second = (sample[start : start + 80].decode(own, "replace")[:40] for own in (encoding, other))
        raise ValueError(
            f"{name} can be read in two ways. Pass encoding={encoding!r} for {first!r}, "
            f"or encoding={other!r} for {second!r}."
        )
    return encoding


def _other_encoding(sample: bytes, encoding: str) -> str | None:
    """Return a second plausible encoding of `sample`, to be offered in an error and never used."""
    # One broken byte, or a euro sign in Big5, makes chardet rule out the true encoding.
    has_private_use = re.search("[\ue000-\uf8ff]", sample.decode(encoding, "replace"))
    for codec in ("utf-8", "cp950" if has_private_use else "gb2312"):
        text = sample.decode(codec, "replace")
        if 4 * text.count("\ufffd") <= len(text) - len(text.encode("ascii", "ignore")):
            return "gb18030" if codec == "gb2312" else codec
    return None


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    try:
        name = codecs.lookup(encoding).name
        b"a".decode(name, "ignore")  # This refuses the codecs that do not give text.
    except LookupError:
        raise ValueError(f"There is no encoding {encoding!r}.") from None
    # Files that claim an older GB standard often use characters that only the newest has.
    return codecs.getincrementaldecoder("gb18030" if name in ("gb2312", "gbk") else name)("textsel-mark")
