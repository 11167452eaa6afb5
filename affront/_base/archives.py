"""Unpacking a tar archive that anyone may have made."""

import shutil
import tarfile
from pathlib import Path


def unpack_tar(archive: Path, folder: Path) -> None:
    """Copy out the plain files and folders. Any other entry, or one outside, is a `TarError`.

    `extractall` is safe only with its `filter`, which Python lacks before 3.11.4.
    """
    folder = folder.resolve()
    with tarfile.open(archive) as tar:
        for entry in tar:
            target = (folder / entry.name).resolve()
            if not target.is_relative_to(folder):
                raise tarfile.TarError(f"{entry.name!r} lies outside its folder")
            if not (entry.isdir() or entry.isfile()):
                raise tarfile.TarError(f"{entry.name!r} is a link or a device")
            content = tar.extractfile(entry)
            try:
                (target.parent if content else target).mkdir(parents=True, exist_ok=True)
                if content:
                    with target.open("wb") as file:
                        shutil.copyfileobj(content, file)
            except (FileExistsError, IsADirectoryError, NotADirectoryError) as error:
                raise tarfile.TarError(f"{entry.name!r} is both a file and a folder") from error
