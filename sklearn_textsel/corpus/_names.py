"""The column names that people use, spelled as `key_of` spells them."""

import re

FASTTEXT_PREFIX = "__label__"
# This column marks a review file, which `textsel suggest` and `textsel audit` write.
HASH_COLUMN = "textsel_hash"


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


TITLE_NAMES = _words("title 标题")
TEXT_NAMES = TITLE_NAMES | _words(
    """text texts content sentence review comment body document message question query description tweet
    文本 内容 正文 评论 句子 问题 评论内容 文本内容"""
)
LABEL_NAMES = _words(
    "label labels class category categories target tag tags topic topics sentiment intent 标签 类别 分类 类型 情感 意图"
)
ID_NAMES = _words("id index idx no row __index_level_0__ __null_dask_index__ 序号 编号") | {"unnamed: 0"}
# These show that a row is a header, but not what their column holds.
FAMILIAR_NAMES = (TEXT_NAMES | LABEL_NAMES | ID_NAMES) - {"no"} | _words(
    """utterance answer feedback headline subject summary abstract kind type group rating score date time
    timestamp cats user name 评价 回答 留言 反馈 摘要 描述 品类 种类 类目 评分 日期 时间 用户 名称"""
)


def has_part(key: str, names: frozenset[str], *, last_only: bool = False) -> bool:
    """Say whether one of `names` is a word of a longer name, such as review_text or 评价内容."""
    parts = re.findall(r"[a-z]+|[^\W\d_a-z]+", key)[-1 if last_only else 0 :]
    return len(key) <= 30 and any(part in names or (not part.isascii() and part[-2:] in names) for part in parts)
