"""Checking Upkin's files and each gallery for `upkin doctor`, changing and fetching nothing."""

import contextlib
import ctypes
import os
import sys

from upkin.core.errors import UpkinError
from upkin.core.locations import cache_folder, settings_file, state_folder
from upkin.core.manifest import Manifest, load_manifest
from upkin.core.settings import Settings, load_settings
from upkin.features.backbone.weights import built_model
from upkin.hosts.installation import Installation, load_installation, own_command, python_of
from upkin.hosts.registry import galleries
from upkin.hosts.setup import Finding, Setup
from upkin.library import index, journal
from upkin.library.database import is_sound
from upkin.library.storage import open_storage
from upkin.orientation.engines import model_version
from upkin.setup import edits
from upkin.setup.installer import SETUPS, outdated_files
from upkin.setup.service.control import service_findings


def all_findings() -> list[Finding]:
    findings = _own_findings() + _hosts(load_manifest())
    with contextlib.suppress(UpkinError):  # a damaged install record, which is listed already
        findings += service_findings()
    return findings


def _own_findings() -> list[Finding]:
    try:
        settings = load_settings()
    except UpkinError as error:
        return [Finding("fault", str(error)), *_library()]
    source = settings_file() if settings_file().exists() else "the defaults"
    findings = [Finding("ok", f"Settings: {source}."), _model(settings), *_library()]
    if not _takes_long_paths():
        text = "Windows opens no path of more than 260 characters, so such photos are errors."
        remedy = "If you have any, turn on Enable long paths in Windows' settings."
        findings.append(Finding("note", text, remedy))
    for folder in settings.folders:
        if not folder.is_dir():
            remedy = f"Mount it, or take it out of `folders` in {settings_file()}."
            findings.append(Finding("fault", f"The watched folder {folder} is missing.", remedy))
    return findings


def _takes_long_paths() -> bool:
    if sys.platform == "win32":
        enabled = getattr(ctypes.windll.ntdll, "RtlAreLongPathsEnabled", None)
        return bool(enabled and enabled() & 0xFF)
    return True


def _model(settings: Settings) -> Finding:
    try:
        model_version(settings.engine)
    except OSError as error:
        return Finding("fault", f"{error.filename} is missing.", "Reinstall Upkin.")
    if settings.engine == "full" and not built_model():
        return Finding(
            "note",
            f"The full engine's model is not in {cache_folder()} yet, or is damaged.",
            'The next scan fetches it. Offline, set `weights` or engine = "classic".',
        )
    return Finding("ok", f"The {settings.engine} engine is ready.")


def _library() -> list[Finding]:
    remedies = {
        state_folder() / index.FILE_NAME: "Delete it and scan again. Your decisions are not in it.",
        state_folder()
        / journal.FILE_NAME: "It holds your decisions. The next scan restores it from its backup.",
    }
    present = [path for path in remedies if path.exists()]
    if not present:
        return [Finding("note", "There is no index yet.", "Run `upkin scan FOLDER`.")]
    if damaged := [path for path in present if not is_sound(path)]:
        return [Finding("fault", f"{path} is damaged.", remedies[path]) for path in damaged]
    try:
        with open_storage() as library:
            library.journal.turns()
            return [Finding("ok", f"The index and the journal in {state_folder()} are sound.")]
    except UpkinError as error:
        return [Finding("fault", str(error))]


def _hosts(manifest: Manifest) -> list[Finding]:
    findings = []
    for host in SETUPS:
        try:
            if installation := load_installation(host.name):
                findings += _host(host, installation, manifest)
            elif host.application.is_present():
                remedy = f"To work inside it, run `upkin install {host.name}`."
                findings.append(Finding("note", f"{host.title} is not set up.", remedy))
        except UpkinError as error:
            findings.append(Finding("fault", str(error)))
    return list(dict.fromkeys(findings))


def _host(host: Setup, installation: Installation, manifest: Manifest) -> list[Finding]:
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
    unmet = edits.unmet(host, host.edits(installation))
    for path in dict.fromkeys(edit.path for edit in unmet):
        wanted = ", ".join(f"{edit.key} = {edit.value}" for edit in unmet if edit.path == path)
        text = f"{path} should have {wanted}."
        findings.append(Finding("fault", text, f"Close {host.title}. {again}"))
    present = galleries()
    folders = [folder for each in present if each.name == host.name for folder in each.folders]
    for folder in folders:
        if not folder.is_dir():
            remedy = f"Mount it, or run `upkin install {host.name} --folder FOLDER`."
            findings.append(Finding("fault", f"{host.title}'s folder {folder} is missing.", remedy))
    findings += host.diagnose(installation)
    if all(finding.level != "fault" for finding in findings):
        findings.insert(0, Finding("ok", f"{host.title} is set up in {installation.config}."))
    for owner in present:
        if owner.owns_photos and owner.name != host.name:
            below = (folder for root in folders for folder, _, _ in os.walk(root))
            if shared := next((f for f in below if owner.covers(f) or owner.records(f)), None):
                text = f"{owner.title} and {host.title} share photos, as in {shared}. "
                text += f"{owner.title} wins: their tags and turns go to it, not to sidecars."
                findings.append(Finding("note", text))
    return findings
