"""Made-up reviews in three classes."""

import random

TOPICS = {
    "酒店": "房间 前台 早餐 大堂 入住 床单 电梯 隔音 退房 浴室",
    "水果": "苹果 新鲜 香蕉 果肉 水分 橙子 葡萄 芒果 酸甜 果皮",
    "手机": "屏幕 电池 信号 充电 内存 像素 耳机 系统 按键 软件",
}
SHARED = "今天 感觉 非常 朋友 价格 快递 一般 满意 东西 推荐 第二次 质量 包装 活动 客服 时间 家里 便宜 问题 希望"


def make_reviews(n, seed=0, signal=0.3):
    """Make up reviews, in which each word is from the class's own list with probability `signal`."""
    generator = random.Random(seed)
    labels = [list(TOPICS)[row % 3] for row in range(n)]
    words = (
        (generator.choice((TOPICS[y] if generator.random() < signal else SHARED).split()) for _ in range(9))
        for y in labels
    )
    return ["，".join(row) + "。" for row in words], labels
