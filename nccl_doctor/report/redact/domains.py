"""Tells a domain name, such as `gpu17.acme.de`, from code and file names, such as `self.model.net` and `train.py`."""

import re

from nccl_doctor.report.redact import public

DOTTED = re.compile(r"(?<![\w.-])(?:[A-Za-z\d][A-Za-z\d-]{0,62}\.){1,10}[A-Za-z]{2,12}(?![\w(-]|\.\w)")
HOST_SHAPE = re.compile(
    r"(?<![^\W_])(?<!-)(?:[a-z\d]+-){0,4}(?:gpu|node|nid|dgx|hgx|compute|worker|master|login|server|host|cn|gn)"
    r"(?:(?:-[a-z\d]+){0,4}-\d+|\d{2,})(?![^\W_]|\.\d)"
)
"""How clusters number their machines, as in `nid001234` and `a100-node-3`."""

_SURE_ENDINGS = "com org edu gov mil internal lan localdomain corp intra intranet svc"
# Code has attributes with these names too. Countries whose code is a common suffix of files are not among them.
_OTHER_ENDINGS = """
    net io ai co dev app cloud tech xyz biz local cluster private int eu ae ar at au be bg br ca ch cl cn cz de dk ee es
    fi fr gr hk hr hu ie il in ir is it jp kr kz lt lu lv me mx my nl no nz pk pl qa ro ru sa se sg si sk th tr tw ua uk
    us vn za
"""
_CODE = """
    torch self cls os sys np numpy scipy tf jax dist nn args cfg config conf opt model module layers encoder decoder
    threading asyncio ray vllm lightning fabric transformers accelerate deepspeed megatron nemo datasets torchvision
    torchaudio skimage pandas wandb trainer
"""
SURE_ENDINGS, OTHER_ENDINGS, CODE = (frozenset(words.split()) for words in (_SURE_ENDINGS, _OTHER_ENDINGS, _CODE))


def is_domain(name: str) -> bool:
    if not DOTTED.fullmatch(name):
        return False
    first, *rest = labels = name.lower().split(".")
    if first in CODE and (rest[-1] not in SURE_ENDINGS or rest[-1] == "internal"):
        return False
    if rest[-1] in SURE_ENDINGS or (
        len(rest) > 1 and re.fullmatch(r"(?:ac|edu|com?|gov|org)\...", ".".join(rest[-2:]))
    ):
        return True
    if public.PROGRAM.fullmatch(name) or public.DATA_SUFFIX.search(name):
        return False
    is_attribute = any(label.isdigit() for label in labels) or (len(rest) == 1 and len(first) < 3)
    return bool(HOST_SHAPE.fullmatch(first)) or (rest[-1] in OTHER_ENDINGS and not is_attribute)
