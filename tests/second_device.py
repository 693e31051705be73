"""A second torch device whose values live on the CPU, and which is as strict as CUDA.

It refuses operations on mixed devices, and `.numpy()`. After `install()`, which lasts for the
whole process, `use_gpu=True` means this device.
"""

import types

import torch
from recbole.config import Config
from torch.utils._python_dispatch import return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map_only
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

from recbole_ggcf.integration.install import install as install_repairs
from recbole_ggcf.integration.patching import repair

aten = torch.ops.aten
INDEXING = aten.index, aten.index_put_, aten.index_put, aten._index_put_impl_
TAKE_HOST_SCALARS = *INDEXING, aten.fill_, aten._foreach_add_, aten.masked_fill_
FACTORIES = aten.empty.memory_format, aten.empty_strided.default, aten.arange.default
FACTORIES += aten.arange.start, aten.arange.start_step


class Emulated(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl
    operations = 0

    @staticmethod
    def __new__(cls, host):
        layout = host.shape, host.stride(), host.storage_offset()
        tensor = cls._make_wrapper_subclass(cls, *layout, dtype=host.dtype, device="emu:0")
        tensor.host = host
        return tensor

    def tolist(self):
        return self.host.tolist()

    def __reduce_ex__(self, protocol):
        return self.host.__reduce_ex__(protocol)

    def __deepcopy__(self, memo):
        copy = self.detach().clone()
        is_parameter = isinstance(self, torch.nn.Parameter)
        return torch.nn.Parameter(copy, self.requires_grad) if is_parameter else copy

    @classmethod
    def __torch_dispatch__(cls, op, types, args=(), kwargs=None):
        kwargs, cls.operations = dict(kwargs or {}), cls.operations + 1
        require_one_device(op, args, kwargs)
        goes_to_host = torch.device(kwargs.get("device") or "emu").type == "cpu"
        if kwargs.get("device") is not None:
            kwargs["device"] = torch.device("cpu")
        result = op(*on_host(args), **on_host(kwargs))
        if goes_to_host or result is None:
            return result
        if op._schema.is_mutable and "out" not in kwargs:
            return args[0]
        wrapped = tree_map_only(torch.Tensor, Emulated, result)
        return return_and_correct_aliasing(op, args, kwargs, wrapped)


def on_host(values):
    return tree_map_only(Emulated, lambda x: x.host, values)


def require_one_device(op, args, kwargs):
    if op is aten.copy_.default:
        return
    if op.overloadpacket in INDEXING and isinstance(args[0], Emulated):  # Any indices will do.
        args = args[0], *args[2:]
    takes_scalars = torch.Tag.pointwise in op.tags or op.overloadpacket in TAKE_HOST_SCALARS
    for x in tree_leaves((args, kwargs)):
        if torch.is_tensor(x) and not isinstance(x, Emulated) and (x.dim() or not takes_scalars):
            raise RuntimeError(f"Expected all tensors on the same device in {op}")


def install():
    """Returns torch's registrations, which last for as long as the caller keeps them."""
    _setup_privateuseone_for_python_backend("emu")
    torch.autograd.set_multithreading_enabled(False)
    library = torch.library.Library("aten", "IMPL")

    def factory(op):
        return lambda *args, **kwargs: Emulated(op(*args, **kwargs | {"device": "cpu"}))

    def copy_from(source, target, non_blocking=False):
        on_host(target).copy_(on_host(source))
        return target

    def sparse_matrix(make, *args, **kwargs):
        def mv(x):
            require_one_device(aten.mv.default, (*args, x), {})
            return Emulated(make(*on_host(args), **kwargs).mv(x.host))

        is_emulated = isinstance(args[0], Emulated)
        return types.SimpleNamespace(mv=mv) if is_emulated else make(*args, **kwargs)

    def choose(original, config):
        original(config)
        if config["use_gpu"]:
            config["device"] = torch.device("emu", 0)

    for op in FACTORIES:
        library.impl(op, factory(op), "PrivateUse1")
    library.impl("_copy_from", copy_from, "PrivateUse1")
    repair(torch, "sparse_csr_tensor", sparse_matrix)
    install_repairs()
    repair(Config, "_init_device", choose)
    return library
