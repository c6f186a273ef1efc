"""What people enter in inputs and menus, as Slack reports it."""

from scripts.testbed.fakes.slack.content import options_of, text_of
from scripts.testbed.fakes.slack.schema import INPUTS

# An element's value is reported as selected_<noun> and preset by initial_<noun>.
NOUNS = {
    "static_select": "option",
    "external_select": "option",
    "radio_buttons": "option",
    "overflow": "option",
    "multi_static_select": "options",
    "multi_external_select": "options",
    "checkboxes": "options",
    "users_select": "user",
    "multi_users_select": "users",
    "channels_select": "channel",
    "multi_channels_select": "channels",
    "conversations_select": "conversation",
    "multi_conversations_select": "conversations",
    "datepicker": "date",
    "timepicker": "time",
    "datetimepicker": "date_time",
}
OTHER_KEYS = {"rich_text_input": "rich_text_value", "file_input": "files"}


def find(surface, name, types, nth=None):
    """The control with this label, action_id or block_id. `nth` picks among several."""
    controls = [control for control in surface.controls if control.type in types]
    found = [control for control in controls if control.is_called(name)]
    assert found, f"No {name!r} among {[control.label or control.action_id for control in controls]}"
    assert len(found) == 1 or nth is not None, f"{len(found)} controls are called {name!r}: pass nth."
    return found[nth or 0]


def enter(surface, user, control, value):
    """Sets a control's value, refusing what Slack's own client would not let a person enter."""
    element, noun = control.element, NOUNS.get(control.type)
    if noun == "options":
        value = [_option(control, each) for each in ([value] if isinstance(value, str) else value)]
    elif noun == "option" and value is not None:
        value = _option(control, value)
    elif control.type == "plain_text_input" and value:
        least, most = element.get("min_length", 0), element.get("max_length", 3000)
        assert least <= len(value) <= most, f"{control.label!r} takes {least} to {most} characters."
    surface.entered[user, control.block_id, control.action_id] = value
    return reported(surface, user, control)


def value_of(surface, user, control):
    noun = NOUNS.get(control.type, "value")
    initial = control.element.get(f"initial_{noun}")
    value = surface.entered.get((user, control.block_id, control.action_id), initial)
    return value or ([] if noun.endswith("s") else None)


def reported(surface, user, control):
    key = f"selected_{NOUNS[control.type]}" if control.type in NOUNS else OTHER_KEYS.get(control.type, "value")
    return {"type": control.type, key: value_of(surface, user, control)}


def state(surface, user):
    values = {}
    for control in surface.controls:
        if control.type in INPUTS:
            values.setdefault(control.block_id, {})[control.action_id] = reported(surface, user, control)
    return {"values": values}


def _option(control, name):
    if isinstance(name, dict):  # An external select's options are not in the view.
        return name
    found = [option for option in options_of(control.element) if name in (text_of(option["text"]), option["value"])]
    assert found, f"No option {name!r} among {control.options}"
    return found[0]
