"""Which paths of a tree may have changed, by inotify: the kernel has queued all of a command's events when it ends.

The worker's parent opens one descriptor. Its children and their jobs share it under a lock, and keep what they
read in a file. Wherever there is no answer to trust, the answer is the root: everything may have changed.
"""

import errno
import os
import re
import select
import sys
from contextlib import AbstractContextManager, suppress
from glob import escape, glob
from pathlib import Path

from storage.disk import file_lock
from storage.mirror.watches import WatchFile

_PATIENCE = 2
_REMOTE_TYPES = r"nfs|cifs|smb|fuse|9p|virtiofs|ceph|gluster|lustre|afs|vboxsf|drvfs|ocfs|gfs"  # others write there too


class Watcher:
    def __init__(self, descriptor: int, file: str) -> None:
        from inotify_simple import INotify, flags

        names = flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO | flags.DELETE_SELF | flags.MOVE_SELF
        contents = flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE  # a mapped file reports only that it is closed
        manner = flags.DONT_FOLLOW | flags.EXCL_UNLINK
        self._mask, self._ended = int(names | contents | manner), int(flags.IGNORED)
        self.descriptor, self.file = descriptor, file
        self._inotify = INotify()
        os.dup2(descriptor, self._inotify.fileno(), inheritable=False)  # the library cannot adopt a descriptor
        self._queue = select.poll()
        self._queue.register(self._inotify, select.POLLIN)

    def touched(self, root: bytes, identity: str) -> dict[bytes, int]:
        """Each with the id of its report. A new `identity` means another folder, or another mirror of it."""
        with self._locked():
            book = WatchFile(self.file)
            self._read_events(book)
            known, is_blind = book.tree(root)
            if known != identity:
                book.add_tree(root, identity, is_blind=(is_blind := _has_remote_files(root)))
            touched = book.touched(root)
        return {root: max(touched.values(), default=0)} if is_blind else touched

    def doubt(self, root: bytes) -> None:
        """Have the whole tree scanned next time."""
        with self._locked():
            WatchFile(self.file).touch_all(root)

    def forget(self, root: bytes, touched: dict[bytes, int]) -> None:
        with self._locked():
            WatchFile(self.file).forget_touched(root, max(touched.values()))

    def is_watching(self, root: bytes) -> bool:
        return not WatchFile(self.file).tree(root)[1]

    def watch(self, root: bytes, path: bytes) -> bool:
        """Call it before listing a folder or reading a file. False once the tree has to do without watches."""
        with self._locked():
            book = WatchFile(self.file)
            try:
                book.add_watch(self._inotify.add_watch(path, self._mask), root, path)
            except OSError as error:
                if error.errno in (errno.ENOSPC, errno.ENOMEM):
                    self._give_up(book, root)
                    return False
        return True

    def _give_up(self, book: WatchFile, root: bytes) -> None:
        """The user's editor needs watches too."""
        for watch in book.give_up(root):
            with suppress(OSError):
                self._inotify.rm_watch(watch)

    def _read_events(self, book: WatchFile) -> None:
        has_gaps = book.was_reading()
        if not (has_gaps or self._queue.poll(0)):
            return
        book.start_reading()
        events = self._inotify.read(timeout=0)
        touched = {(event.wd, os.fsencode(event.name)) for event in events}
        ended = [event.wd for event in events if event.mask & self._ended]
        has_gaps = has_gaps or any(event.wd < 0 for event in events)  # the queue has overflowed
        book.finish_reading(touched, ended, has_gaps=has_gaps)

    def _locked(self) -> AbstractContextManager[int]:
        return file_lock(f"{self.file}.lock", _PATIENCE)


shared: Watcher | None = None  # None without a worker, and on systems without inotify


def start(folder: str) -> None:
    """In the worker's parent, before it forks. What earlier workers watched is void."""
    for file in glob(f"{escape(folder)}/*.watch*"):
        with suppress(OSError):
            os.unlink(file)
    if sys.platform == "linux":
        from inotify_simple import INotify

        with suppress(OSError), INotify() as inotify:
            join(os.dup(inotify.fileno()), f"{folder}/{os.urandom(8).hex()}.watch")


def join(descriptor: int, file: str) -> None:
    global shared
    with suppress(OSError):
        shared = Watcher(descriptor, file)


def _has_remote_files(root: bytes) -> bool:
    """By the mount that holds the root, and those below it."""
    try:
        rows = [line.split() for line in Path("/proc/self/mounts").read_bytes().splitlines()]
    except OSError:
        return True
    mounts = {os.path.join(row[1].replace(b"\\040", b" "), b""): row[2].decode() for row in rows}
    around = max((folder for folder in mounts if (root + b"/").startswith(folder)), key=len, default=b"")
    kinds = (kind for folder, kind in mounts.items() if folder == around or folder.startswith(root + b"/"))
    return any(re.match(_REMOTE_TYPES, kind) for kind in kinds)
