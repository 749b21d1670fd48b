"""What is known to be public, and so stays in a post. Any other folder, site or owner gets a stand-in."""

import re

# Words that identify nobody. A folder whose name is made of them stays, and a host or user with such a name is hidden
# only where a name is expected: elsewhere it is just the word.
_ORDINARY = """
    aarch accelerate activate adam adapter add address admin all amazon anaconda anaconda3 and any app apps apptainer
    are arm aten attempt attention aws b backend backends base bash bashrc batch beegfs benchmarks bert best bf bin boot
    box build cache caps cgroup channels chat check checkpoint checkpoints ckpt class client cloud cluster code
    collective comm compat compiled compute computer conda conf config configs container containers content control core
    cpu cray csrc cu cuda cudnn d daemon data dataset datasets debian debug deepspeed default demo desktop dev device
    dist distributed dmesg docker doctor drive driver ds dump dumps efa efs ema engine env envs epoch err error etc eval
    example examples exit experiments extensions extras fabricmanager fail file final finetune first fix for fp from fs
    fsx fused generation git global gloo gnu gpfs gpt gpu gpus graph group guest has head hf high home homes host
    hostname hosts hpc hpcx hub huggingface images imex include index inductor infiniband info init input instruct
    interactive its job jobs kaggle kern kernel kernels lab large last latest launcher ld leader lfs lib libexec
    libfabric libs libvgpu lightning limits line linux llama lm local localtime log login logind logs long lora low
    lustre machine main mamba manager master media megatron memory merged messages meta micromamba miniconda miniconda3
    miniforge misc mistral ml mnt model models modprobe module modules mp mpi mpirun multiprocessing name nccl nemo net
    network new nfs ninja nobody node nodes none normal not notebook nptl nv nvidia nvme nvshmem nvswitch ofi ompi one
    openmpi opt optim optimizer other out output outputs packages part passwd path peer peermem perf pg pip plugin pod
    port preload pretrain primary probe proc process profile project projects pt public py pyenv python pytorch qwen
    raid rank ranks ray rccl rdma recorder reduce regular remote resolv results rocm role root run runner runs runtime
    sbin scan scratch script scripts security server service session set sft sh shard shards share shared sharp shm
    short singularity site slurm small snap snapshots so socket software spool src srv standard states stderr stdout
    step storage store stubs sys sysdeps syslog system systemd sysv targets task temp tensorboard test tests that the
    this time timeout tmp tokenizer tools topo topology torch torchelastic torchinductor torchrun trace train trainer
    training transformers transport triton two ubuntu ucx unix use user username users usr util utils uv v val valid var
    venv version versions vllm vocab wandb watch weights with work workdir worker workers working workspace world wsl x
    you your zero
"""
ORDINARY = frozenset(_ORDINARY.split())

LIBRARY_START = re.compile(
    r"(?:^|(?<=/))(?:(?:site|dist)-packages|lib(?:64)?/python\d[\d.]*t?|aten/src|c10/\w+|third_party/(?:nccl|gloo)"
    r"|torch/(?:csrc|lib|nn|cuda|utils|distributed|autograd|optim|multiprocessing|_\w+)"
    r"|megatron/(?:core|training)|deepspeed/(?:runtime|launcher|comm|ops)|vllm/(?:v1|engine|distributed|worker|executor)"
    r"|sglang/srt|transformers/(?:models|generation)|nccl[\w.-]*/src|src/(?:transport|misc|graph))/"
    r"|^/(?:sys|proc|dev(?!/shm)|usr/(?:lib|lib64|include|bin|sbin|local/(?:cuda[\d.-]*|bin))|lib|lib64|bin|sbin"
    r"|opt/(?:rocm[\d.-]*|hpcx|amazon|nvidia|cray|mellanox|intel)|dev/shm(?=/nccl-))/"
)
"""From here on, a path is the same on everybody's machine."""

PROGRAM = re.compile(r".+\.(?:py[cix]?|ipynb|sh|bash|sbatch|slurm|c|cc|cpp|cu|cuh|h|hpp|hip|go|rs|so(?:\.\d+)*)")
DATA_SUFFIX = re.compile(
    r"(?i)(?:\.(?:log|out|err|txt|ninja|jsonl?|ya?ml|toml|conf|cfg|ini|xml|md|csv|tsv|pth?|bin|idx|ckpt|distcp|safetensors|"
    r"pkl|npy|npz|h5|arrow|parquet|jpe?g|png|mp4|wav|gz|xz|zst|bz2|tar|tgz|zip|sif|sqsh|whl|lock|sock|tmp|[oe]\d*))+$"
)

_DOCUMENTATION = """
    pytorch.org nvidia.com python.org pypi.org pypa.io pythonhosted.org kernel.org gnu.org readthedocs.io docker.com
    kubernetes.io schedmd.com lightning.ai deepspeed.ai vllm.ai sglang.ai ray.io open-mpi.org openucx.org amd.com
    intel.com mellanox.com docs.aws.amazon.com cloud.google.com learn.microsoft.com docs.microsoft.com tensorflow.org
    jax.dev numpy.org scipy.org anaconda.com conda.io astral.sh apptainer.org ubuntu.com debian.org redhat.com
    stackoverflow.com arxiv.org wikipedia.org hydra.cc docs.wandb.ai discuss.huggingface.co example.com example.org
"""
_SHARED = """
    github.com raw.githubusercontent.com gitlab.com huggingface.co hf.co wandb.ai api.wandb.ai modelscope.cn nvcr.io
    docker.io hub.docker.com ghcr.io quay.io gcr.io public.ecr.aws
"""
_OWNERS = """
    allenai amd aws bigscience deepseek-ai deepspeedai docs dao-ailab eleutherai facebook facebookresearch google
    horovod hpcaitech huggingface jax-ml library lightning-ai linux-rdma lmsysorg meta-llama meta-pytorch microsoft
    mistralai nvidia ofiwg open-mpi openai openai-community openucx pytorch qwen ray-project rayproject rocm
    sgl-project stabilityai tensorflow triton-lang vllm vllm-project
"""
DOCUMENTATION_SITES, SHARED_SITES = frozenset(_DOCUMENTATION.split()), frozenset(_SHARED.split())
"""Every address on the former is public. On the latter, only what one of the OWNERS has published is."""
OWNERS = frozenset(_OWNERS.split())


def is_documentation(host: str) -> bool:
    """Vendors have private machines too, so only a site's usual subdomains count."""
    host = host.lower()
    first, _, rest = host.partition(".")
    is_usual = re.fullmatch(r"www|docs?|discuss|download|developer|forums|slurm|files|pip|en|rocm|dev-discuss", first)
    if rest == "readthedocs.io" or (rest == "github.io" and first in OWNERS):
        return True
    return host in DOCUMENTATION_SITES or bool(is_usual and is_documentation(rest))


def is_shared_site(host: str) -> bool:
    return host.lower().removeprefix("www.") in SHARED_SITES


def is_public_name(name: str) -> bool:
    """Tells whether a folder's or a file's name is made of common words, as `checkpoint-500` and `cuda-12.4` are."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"\$\{?[A-Z_]+", "", name).lower())
    is_an_id = re.search(r"\d{3}", name) and not re.match(
        r"(?i)checkpoint|step|global_step|slurm|job|part|shard|rank|nccl|py\d|cu\d", name
    )
    return len(name) == 1 or (ORDINARY.issuperset(words) and not is_an_id)
