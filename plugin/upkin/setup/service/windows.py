"""A task that Windows Task Scheduler starts at logon."""

import getpass
import os
import subprocess
from pathlib import Path
from xml.sax.saxutils import escape

from upkin.core.locations import state_folder
from upkin.hosts.installation import without_console
from upkin.setup.service.manager import (
    DESCRIPTION,
    Manager,
    attempt,
    run,
    service_name,
    watch_command,
)

# By default a task is stopped after three days, and whenever a laptop is unplugged.
_TASK = """\
<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo><Description>{description}</Description></RegistrationInfo>
  <Triggers><LogonTrigger><UserId>{user}</UserId></LogonTrigger></Triggers>
  <Principals>
    <Principal id="User"><UserId>{user}</UserId><LogonType>InteractiveToken</LogonType></Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
  </Settings>
  <Actions Context="User">
    <Exec><Command>"{program}"</Command><Arguments>{arguments}</Arguments></Exec>
  </Actions>
</Task>
"""


class TaskScheduler(Manager):
    title = "Task Scheduler"

    @property
    def file(self) -> Path:
        return state_folder() / "service" / f"{service_name()}.xml"

    def definition(self) -> bytes:
        program, *arguments = without_console(watch_command())
        user = "\\".join(filter(None, (os.environ.get("USERDOMAIN"), getpass.getuser())))
        return _TASK.format(
            description=DESCRIPTION,
            user=escape(user),
            program=escape(program),
            arguments=escape(subprocess.list2cmdline(arguments)),
        ).encode("utf-16")

    def start(self, watching: bool) -> bool:
        run("schtasks", "/Create", "/F", "/TN", service_name(), "/XML", str(self.file))
        if not watching:
            run("schtasks", "/Run", "/TN", service_name())
        return True

    def stop(self) -> None:
        attempt("schtasks", "/End", "/TN", service_name())
        attempt("schtasks", "/Delete", "/F", "/TN", service_name())
