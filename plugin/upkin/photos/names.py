"""Which file names are photos."""

ASIDE_FOLDER = ".upkin-aside"
"""Holds the photos that have been set aside. No scan enters it."""

RAW_SUFFIXES = frozenset({
    "3fr", "arw", "cr2", "cr3", "crw", "dcr", "dng", "erf", "fff", "iiq", "kdc", "mef", "mos",
    "mrw", "nef", "nrw", "orf", "pef", "raf", "raw", "rw2", "rwl", "sr2", "srf", "srw",
})  # fmt: skip
PHOTO_SUFFIXES = RAW_SUFFIXES | {
    "jpg", "jpeg", "jpe", "jfif", "mpo", "png", "tif", "tiff", "webp", "heic", "heif", "hif",
    "avif", "gif", "bmp", "jxl", "jp2", "j2k", "j2c", "jpf", "jpx", "psd", "psb",
}  # fmt: skip
UNREAD_SUFFIXES = frozenset({
    "afphoto", "bpg", "exr", "fpx", "gpr", "hdp", "hdr", "insp", "jls", "jxr", "kra", "ora", "pam",
    "pbm", "pcd", "pct", "pcx", "pfm", "pgf", "pgm", "pict", "pnm", "ppm", "pspimage", "qoi", "tga",
    "wdp", "x3f", "xcf",
})  # fmt: skip
"""Pictures in formats that Upkin does not read. A scan counts them."""
_PHOTO_ENDINGS = frozenset(f".{ending}" for ending in PHOTO_SUFFIXES)


def suffix(name: str) -> str:
    """What follows the last dot, in lower case."""
    _, dot, ending = name.rpartition(".")
    return ending.lower() if dot else ""


def is_photo(name: str) -> bool:
    return name[name.rfind(".") :].lower() in _PHOTO_ENDINGS


def is_raw(name: str) -> bool:
    return suffix(name) in RAW_SUFFIXES
