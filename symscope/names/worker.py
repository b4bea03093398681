"""The child process in which the native demanglers run.

Both crash on deep nesting, and 230 bytes of back-references can expand to 134 MB. Here that costs a
disposable process. This file runs as a script and imports nothing from symscope, so that it starts fast.

The child first writes two lines: `loading`, then `ready` or the reason why pydemumble does not load.
A request is a header line, `SPELLING STEPWISE SIZE`, then SIZE bytes of NUL-separated names. The reply is one
NUL-terminated text per name, empty where there is none. A stepwise reply is flushed name by name, so
that the parent can tell which name was fatal.
"""

import faulthandler
import sys

SECONDS_PER_REQUEST = 1.5
MEMORY_LIMIT = 768 << 20
# How many times longer than its name a text may be. The most among PyTorch's and LLVM's exports is about 20.
MAX_EXPANSION = 250


def gnu_text(name: str) -> str:
    cxxfilt = sys.modules["cxxfilt"]
    try:
        text = str(cxxfilt.demangle(name))
    except (cxxfilt.Error, UnicodeError):
        return ""
    return "" if text == name else text


def llvm_text(name: str) -> str:
    """Demangle with pydemumble. A nested name gets an `L`, for internal linkage, which changes nothing in its text.

    Without it, pydemumble takes `List::head()` for Rust's legacy scheme, and drops `head` as the hash.
    """
    is_nested = name[:3] == "_ZN" and name[3:4].isdigit()
    text: str = sys.modules["pydemumble"].demangle("_ZNL" + name[3:] if is_nested else name)
    return text


def limit_resources() -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        soft, hard = resource.getrlimit(resource.RLIMIT_AS)
        if soft == resource.RLIM_INFINITY or soft > MEMORY_LIMIT:
            resource.setrlimit(resource.RLIMIT_AS, (MEMORY_LIMIT, hard))
    elif sys.platform == "win32":
        import msvcrt

        msvcrt.SetErrorMode(msvcrt.SEM_NOGPFAULTERRORBOX)


def say(line: str) -> None:
    sys.stdout.buffer.write(" ".join(line.split()).encode("utf-8", "replace") + b"\n")
    sys.stdout.buffer.flush()


def serve() -> None:
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    while header := requests.readline():
        spelling, stepwise, size = header.split()
        names = requests.read(int(size)).decode("utf-8", "replace").split("\0")
        try:
            if spelling == b"gnu":
                __import__("cxxfilt")
        except (ImportError, OSError, AttributeError):
            replies.write(b"\0" * len(names))
            replies.flush()
            continue
        demangle = gnu_text if spelling == b"gnu" else llvm_text
        # This watchdog is a C thread, so it fires on any host even while native code holds the interpreter.
        faulthandler.dump_traceback_later(SECONDS_PER_REQUEST, exit=True)
        for step in ([name] for name in names) if stepwise == b"1" else [names]:
            texts = [text if len(text := demangle(name)) <= MAX_EXPANSION * len(name) else "" for name in step]
            if step is names:
                faulthandler.cancel_dump_traceback_later()
            replies.write("\0".join(texts).encode("utf-8", "replace") + b"\0")
            replies.flush()
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    sys.path[:] = sys.argv[1:]
    limit_resources()
    say("loading")
    try:
        __import__("pydemumble")
    except (ImportError, OSError) as error:
        say(str(error))
    else:
        say("ready")
        serve()
