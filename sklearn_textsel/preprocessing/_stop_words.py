"""Stop lists. Ours hold function words only, and no negation, which changes what a text says."""

import os
from collections.abc import Iterable

from ..utils import read_lines

StopWords = str | os.PathLike[str] | Iterable[str] | None

_CHINESE = """
    的 地 得 之 所 了 着 过 似的 的话 等 等等 而已 罢了
    吗 呢 吧 啊 呀 啦 嘛 哦 噢 喔 哇 呗 哟 么 嗯 矣 哉 乎 兮 焉
    我 你 您 他 她 它 咱 们 我们 你们 他们 她们 它们 咱们 自己 彼此 其 其他 其它 其中 其余
    这 那 此 该 某 各 每 这个 那个 这些 那些 这里 那里 这儿 那儿 这样 那样 这么 那么 这种 那种 如此 某些 各个 一些
    谁 哪 啥 什么 哪个 哪些 哪里 哪儿
    在 于 从 自 向 往 对 把 被 给 跟 以 为 由 按 将 对于 关于 至于 由于 为了 按照 依照 根据 随着 自从
    和 与 及 或 而 并 且 但 则 若 因 即 以及 或者 或是 还是 而且 并且 但是 可是 然而 虽 虽然 尽管 即使 既 既然
    因为 所以 因此 因而 从而 于是 如果 假如 要是 只要 然后 以便 此外 另外 何况 况且 之所以
    是 就 也 都 又 还 才 便 却 已 已经 曾 曾经 正在 就是 个 些 一个
"""
_ENGLISH = """
    a an the this that these those each every some any such both either other another
    i me my mine myself we our ours ourselves you your yours yourself yourselves he him his himself
    she her hers herself it its itself they them their theirs themselves
    who whom whose which what when where why how there here
    am is are was were be been being have has had having do does did doing
    will would shall should can could might must
    i'm i've i'd i'll we're we've we'd we'll you're you've you'd you'll he's he'd he'll she's she'd she'll
    it's it'll they're they've they'd they'll that's there's here's what's who's let's
    about above across after along among around as at before below between by during for from in into
    of on onto per since than through to toward towards until upon via with within
    and but or so if because although though while whereas whether then thus also
"""
_LISTS = {"default": _CHINESE + _ENGLISH, "chinese": _CHINESE, "english": _ENGLISH}


def read_stop_words(source: StopWords) -> tuple[str, ...]:
    """Return the words of a built-in list, a collection, or a file with a word on each line.

    In a collection, the name of a built-in list stands for its words.
    """
    if isinstance(source, str) and source in _LISTS:
        return tuple(_LISTS[source].split())
    if isinstance(source, str | os.PathLike):
        if not os.path.exists(source):
            raise FileNotFoundError(
                f"stop_words={source!r} is neither a file nor one of {', '.join(map(repr, _LISTS))}. "
                "Pass words in a list."
            )
        return tuple(sorted(set(map(str.strip, read_lines(source))) - {""}))
    words = [] if source is None else list(source)
    for word in words:
        if not isinstance(word, str):
            raise TypeError(f"stop_words holds {word!r}, which is not a string.")
    extended = (own for word in words for own in (_LISTS[word].split() if word in _LISTS else [word.strip()]))
    return tuple(sorted(set(extended) - {""}))
