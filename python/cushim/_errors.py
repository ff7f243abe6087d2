"""The exceptions for cushim's failures."""


class Error(RuntimeError):
    """A failure, with cushim's message: what failed, why, and what to do."""

    __module__ = "cushim"  # for tracebacks

    status: str = ""
    """The name of the status, such as "CUSHIM_ERROR_NO_DRIVER" or "CUDA_ERROR_OUT_OF_MEMORY"."""


class PeerGoneError(Error, ConnectionError):
    """The other process has hung up or died."""

    __module__ = "cushim"


def error_for(status: str, message: str) -> Error:
    error = PeerGoneError(message) if status == "CUSHIM_ERROR_PEER_GONE" else Error(message)
    error.status = status
    return error
