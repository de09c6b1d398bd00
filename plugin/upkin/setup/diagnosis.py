"""Comparing each installed host with what an install would make of it now."""

import os
import shutil
from collections.abc import Iterator

from upkin.core.errors import UpkinError
from upkin.core.manifest import Manifest
from upkin.hosts import edits
from upkin.hosts.command import own_command, python_of
from upkin.hosts.host import Finding, Host
from upkin.hosts.installation import Installation, load_installation
from upkin.hosts.registry import HOSTS, catalogues
from upkin.setup.installer import outdated_files


def diagnose_hosts(manifest: Manifest) -> list[Finding]:
    findings = []
    for host in HOSTS:
        try:
            if installation := load_installation(host.name):
                findings += _diagnose(host, installation, manifest)
                findings += _shared_photos(host, installation)
            elif shutil.which(host.name) or host.settings_file(host.find_config()).exists():
                remedy = f"To work inside it, run `upkin install {host.name}`."
                findings.append(Finding("note", f"{host.title} is not set up.", remedy))
        except UpkinError as error:
            findings.append(Finding("fault", str(error)))
    return list(dict.fromkeys(findings))


def _diagnose(host: Host, installation: Installation, manifest: Manifest) -> list[Finding]:
    again = f"Run `upkin install {host.name}` again."
    findings = []
    python = python_of(installation.command)
    if not os.path.exists(python):
        findings.append(Finding("fault", f"{host.title} runs {python}, which is gone.", again))
    elif os.path.dirname(python) != os.path.dirname(python_of(own_command())):
        text = f"{host.title} runs another Upkin than this one: that of {python}."
        findings.append(Finding("note", text, again))
    files = host.files(installation, manifest)
    for path in outdated_files(files) + [p for p in installation.files if p not in files]:
        state = "is out of date" if path.exists() else "is missing"
        findings.append(Finding("fault", f"{path} {state}.", again))
    unmet = edits.unmet(host, host.edits(installation, manifest))
    for path in dict.fromkeys(edit.path for edit in unmet):
        wanted = ", ".join(f"{edit.key} = {edit.value}" for edit in unmet if edit.path == path)
        text = f"{path} should have {wanted}."
        findings.append(Finding("fault", text, f"Close {host.title}. {again}"))
    for folder in host.folders(installation):
        if not folder.is_dir():
            remedy = f"Mount it, or run `upkin install {host.name} --folder FOLDER`."
            findings.append(Finding("fault", f"{host.title}'s folder {folder} is missing.", remedy))
    findings += host.diagnose(installation)
    if all(finding.level != "fault" for finding in findings):
        findings.insert(0, Finding("ok", f"{host.title} is set up in {installation.config}."))
    return findings


def _shared_photos(host: Host, installation: Installation) -> Iterator[Finding]:
    """A note for each other host that owns photos in this one's folders."""
    owners = [each for each in catalogues() if each.owns_photos and each.name != host.name]
    for owner in owners:
        folders = (folder for root in host.folders(installation) for folder, _, _ in os.walk(root))
        if shared := next((f for f in folders if owner.covers(f) or owner.records(f)), None):
            yield Finding(
                "note",
                f"{owner.name} and {host.title} share photos, as in {shared}. "
                f"{owner.name} wins: it alone gets their tags and turns.",
            )
