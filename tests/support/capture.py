"""Capture without a hook's process, for tests of what one payload gives."""

from sayou_core.capture.locator import Locator
from sayou_core.hook_events import EVENTS
from sayou_core.system import home
from sayou_core.system.projects import Registry


def captured(payload, folder):
    locator = Locator(Registry(home.locate()), str(folder), "shop")
    event = EVENTS.get(payload["hook_event_name"])
    return event.capture(payload, locator, 1) if event and event.capture else []
