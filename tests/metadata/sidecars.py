"""Sidecars to start from, and exiftool as the independent reader and editor."""

import json

from tests.photos.samples import run
from upkin.metadata.rdf import NAMESPACES
from upkin.metadata.sidecar import Fields, Sidecar
from upkin.metadata.sidecar_names import find_sidecar

RIGHT, COPIES = "Upkin|Turn|Right", "Upkin|Copies|7"
TAGGED = Fields(frozenset([RIGHT]))


def opened(photo, root="Upkin"):
    return Sidecar.open(photo, find_sidecar(photo), root)


def beside(photo):
    return photo.with_name(f"{photo.name}.xmp")


def xmp(body="", attributes=""):
    declarations = "".join(
        f' xmlns:{prefix}="{uri}"'
        for prefix, uri in NAMESPACES.items()
        if f"{prefix}:" in body + attributes and prefix != "rdf"
    )
    return f"""<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="{NAMESPACES["rdf"]}">
  <rdf:Description rdf:about=""{declarations} {attributes}>{body}</rdf:Description>
 </rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>""".encode()


def array(name, *items, kind="Bag"):
    entries = "".join(f"<rdf:li>{item}</rdf:li>" for item in items)
    return f"<{name}><rdf:{kind}>{entries}</rdf:{kind}></{name}>"


def read_all(*paths):
    """Each file's XMP as exiftool reads it."""
    found = json.loads(run("exiftool", "-json", "-struct", "-G1", "-n", "-xmp:all", *paths))
    return [{k.removeprefix("XMP-"): v for k, v in each.items() if ":" in k} for each in found]


def edit(path, *assignments):
    run("exiftool", "-overwrite_original", *assignments, path)
