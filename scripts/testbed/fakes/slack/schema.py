"""The shape and limits of each Block Kit block and element. A rule is a function of a value and its JSON pointer."""

import math
import re


class Invalid(Exception):
    def __init__(self, pointer, problem):
        super().__init__(f"{problem} [json-pointer:{pointer}]")
        self.pointer = pointer


def need(condition, pointer, problem):
    if not condition:
        raise Invalid(pointer, problem)


def string(most=math.inf, least=1):
    def rule(value, at):
        need(isinstance(value, str), at, "must be a string")
        if not least <= len(value) <= most:
            raise Invalid(at, f"must have {least} to {most} characters, not {len(value)}")

    return rule


def array(item, most=math.inf, least=1):
    def rule(value, at):
        need(isinstance(value, list), at, "must be an array")
        if not least <= len(value) <= most:
            raise Invalid(at, f"must have {least} to {most} items, not {len(value)}")
        for index, each in enumerate(value):
            item(each, f"{at}/{index}")

    return rule


def shape(required=None, /, **optional):
    required = required or {}
    rules = {"type": anything, **optional, **required}

    def rule(value, at):
        need(isinstance(value, dict), at, "must be an object")
        for key in required:
            need(key in value, at, f"missing required field: {key}")
        for key, each in value.items():
            if key not in rules:
                raise Invalid(at, f"invalid additional property: {key}")
            rules[key](each, f"{at}/{key}")

    return rule


def typed(rules, names=None):
    """Picks the rule by the value's type, among `names` if given."""

    def rule(value, at):
        need(isinstance(value, dict), at, "must be an object")
        kind = value.get("type")
        if kind not in (names or rules):
            raise Invalid(at, f"unsupported type: {kind}")
        rules[kind](value, at)

    return rule


def choice(*allowed):
    return lambda value, at: need(value in allowed, at, f"must be one of {allowed}")


def integer(least=0, most=math.inf):
    return lambda value, at: need(type(value) is int and least <= value <= most, at, f"must be {least} to {most}")


def number(value, at):
    need(type(value) in (int, float) and math.isfinite(value), at, "must be a finite number")


def flag(value, at):
    need(isinstance(value, bool), at, "must be a boolean")


def url(value, at):
    string(3000)(value, at)
    need(re.match(r"\w+:\S+$", value), at, "must be a URL")


def anything(value, at):
    pass


def plain(most):
    return typed({"plain_text": shape({"text": string(most)}, emoji=flag)})


def text(most):
    return typed({"plain_text": plain(most), "mrkdwn": shape({"text": string(most)}, verbatim=flag)})


def block(required=None, /, **optional):
    return shape(required, block_id=ID, **optional)


def control(required=None, /, **optional):
    return shape(required, action_id=ID, confirm=CONFIRM, **optional)


def menu(required=None, /, **optional):
    return control(required, placeholder=plain(150), focus_on_load=flag, **optional)


def field(required=None, /, **optional):
    common = {"placeholder": plain(150), "focus_on_load": flag, "dispatch_action_config": anything}
    return shape(required, action_id=ID, **common, **optional)


def option(label, **optional):
    return shape({"text": label(75), "value": string(150)}, description=label(75), **optional)


ID = string(255)
STYLE = choice("primary", "danger")
CONFIRM = shape({"title": plain(100), "text": text(300), "confirm": plain(30), "deny": plain(30)}, style=STYLE)
OPTION = option(plain)
OPTIONS = {
    "options": array(OPTION, 100),
    "option_groups": array(shape({"label": plain(75), "options": array(OPTION, 100)}), 100),
}
IMAGE = {"image_url": url, "slack_file": shape(id=ID, url=url)}
FEEDBACK = shape({"text": plain(75), "value": string(2000)}, accessibility_label=string(75))
MULTI = {"max_selected_items": integer(1)}
PLACE = {"default_to_current_conversation": flag, "filter": anything}

INLINE_STYLE = shape(bold=flag, italic=flag, strike=flag, code=flag, underline=flag)
INLINE = {
    "text": shape({"text": string()}, style=INLINE_STYLE),
    "link": shape({"url": url}, text=string(), unsafe=flag, style=INLINE_STYLE),
    "emoji": shape({"name": string()}, unicode=string()),
    "user": shape({"user_id": ID}, style=INLINE_STYLE),
    "usergroup": shape({"usergroup_id": ID}, style=INLINE_STYLE),
    "channel": shape({"channel_id": ID}, style=INLINE_STYLE),
    "broadcast": shape({"range": choice("here", "channel", "everyone")}),
    "date": shape({"timestamp": integer(), "format": string()}, url=url, fallback=string(), style=INLINE_STYLE),
}
RICH = {
    "rich_text_section": shape({"elements": array(typed(INLINE))}),
    "rich_text_quote": shape({"elements": array(typed(INLINE))}, border=integer(0, 1)),
    "rich_text_preformatted": shape(
        {"elements": array(typed(INLINE, ("text", "link")))}, border=integer(0, 1), language=string()
    ),
}
RICH["rich_text_list"] = shape(
    {"style": choice("bullet", "ordered"), "elements": array(typed(RICH, ("rich_text_section",)))},
    indent=integer(0, 8),
    offset=integer(),
    border=integer(0, 1),
)
RICH_TEXT = typed({"rich_text": block({"elements": array(typed(RICH))})})

ELEMENTS = {
    "button": control({"text": plain(75)}, value=string(2000), url=url, style=STYLE, accessibility_label=string(75)),
    "overflow": control({"options": array(option(plain, url=url), 5)}),
    "checkboxes": control(
        {"options": array(option(text), 10)}, initial_options=array(option(text)), focus_on_load=flag
    ),
    "radio_buttons": control({"options": array(option(text), 10)}, initial_option=option(text), focus_on_load=flag),
    "static_select": menu(**OPTIONS, initial_option=OPTION),
    "multi_static_select": menu(**OPTIONS, **MULTI, initial_options=array(OPTION)),
    "external_select": menu(initial_option=OPTION, min_query_length=integer()),
    "multi_external_select": menu(**MULTI, initial_options=array(OPTION), min_query_length=integer()),
    "users_select": menu(initial_user=ID),
    "multi_users_select": menu(**MULTI, initial_users=array(ID, least=0)),
    "channels_select": menu(initial_channel=ID, response_url_enabled=flag),
    "multi_channels_select": menu(**MULTI, initial_channels=array(ID, least=0)),
    "conversations_select": menu(**PLACE, initial_conversation=ID, response_url_enabled=flag),
    "multi_conversations_select": menu(**PLACE, **MULTI, initial_conversations=array(ID, least=0)),
    "datepicker": menu(initial_date=string(10, 10)),
    "timepicker": menu(initial_time=string(5, 5), timezone=string()),
    "datetimepicker": control(initial_date_time=integer(), focus_on_load=flag),
    "plain_text_input": field(
        initial_value=string(3000, 0), multiline=flag, min_length=integer(0, 3000), max_length=integer(1, 3000)
    ),
    "number_input": field({"is_decimal_allowed": flag}, initial_value=string(), min_value=string(), max_value=string()),
    "email_text_input": field(initial_value=string()),
    "url_text_input": field(initial_value=url),
    "rich_text_input": field(initial_value=RICH_TEXT),
    "file_input": shape(action_id=ID, filetypes=array(string()), max_files=integer(1, 10)),
    "feedback_buttons": shape({"positive_button": FEEDBACK, "negative_button": FEEDBACK}, action_id=ID),
    "icon_button": control(
        {"icon": choice("trash"), "text": plain(75)},
        value=string(2000),
        accessibility_label=string(75),
        visible_to_user_ids=array(ID),
    ),
    "image": shape({"alt_text": string(2000)}, **IMAGE),
    "plain_text": plain(3000),
    "mrkdwn": text(3000),
}
SELECTS = {name for name in ELEMENTS if name.endswith("_select")}
PICKERS = SELECTS | {"checkboxes", "radio_buttons", "datepicker", "timepicker"}
FIELDS = {name for name in ELEMENTS if name.endswith("_input")}
INPUTS = PICKERS | FIELDS | {"datetimepicker"}
ACTIONS = {name for name in PICKERS if not name.startswith("multi_")} | {"button", "overflow", "datetimepicker"}

CELL = typed(
    {
        "raw_text": shape({"text": string()}),
        "raw_number": shape({"value": number, "text": string()}),
        "rich_text": RICH_TEXT,
    }
)
COLUMN = shape(align=choice("left", "center", "right"), is_wrapped=flag)
POINT = shape({"label": string(20), "value": number})
PLOT = shape(
    {
        "series": array(shape({"name": string(20), "data": array(POINT, 20)}), 12),
        "axis_config": shape({"categories": array(string(20), 20)}, x_label=string(50), y_label=string(50)),
    }
)
CHART = typed({"bar": PLOT, "line": PLOT, "area": PLOT, "pie": shape({"segments": array(POINT, 12)})})
TASK = block(
    {"task_id": ID, "title": string(), "status": choice("pending", "in_progress", "complete", "error")},
    details=RICH_TEXT,
    output=RICH_TEXT,
    sources=array(shape({"url": url, "text": string()})),
    icon=anything,
)
ICON = typed(ELEMENTS, ("image",))

BLOCKS = {
    "section": block(
        text=text(3000),
        fields=array(text(2000), 10),
        accessory=typed(ELEMENTS, PICKERS | {"button", "overflow", "image"}),
        expand=flag,
    ),
    "header": block({"text": plain(150)}, level=integer(1, 4)),
    "divider": block(),
    "context": block({"elements": array(typed(ELEMENTS, ("plain_text", "mrkdwn", "image")), 10)}),
    "actions": block({"elements": array(typed(ELEMENTS, ACTIONS), 25)}),
    "context_actions": block({"elements": array(typed(ELEMENTS, ("feedback_buttons", "icon_button")), 5)}),
    "image": block({"alt_text": string(2000)}, title=plain(2000), **IMAGE),
    "input": block(
        {"label": plain(2000), "element": typed(ELEMENTS, INPUTS)},
        hint=plain(2000),
        optional=flag,
        dispatch_action=flag,
    ),
    "markdown": block({"text": string(12_000)}),
    "rich_text": RICH_TEXT,
    "table": block(
        {"rows": array(array(CELL, 20), 100)},
        column_settings=array(lambda value, at: value is None or COLUMN(value, at), 20, 0),
    ),
    "data_table": block(
        {"caption": string(), "rows": array(array(CELL, 20), 201, 2)},
        page_size=integer(1, 100),
        row_header_column_index=integer(0, 19),
    ),
    "data_visualization": block({"title": string(50), "chart": CHART}),
    "card": block(
        title=text(150),
        subtitle=text(150),
        body=text(200),
        actions=array(typed(ELEMENTS, ("button",)), 3),
        icon=ICON,
        hero_image=ICON,
        slack_icon=anything,
    ),
    "alert": block({"text": text(200)}, level=choice("default", "info", "warning", "error", "success")),
    "task_card": TASK,
    "plan": block({"title": string()}, tasks=array(TASK, 50, 0)),
}
CHILDREN = {"actions", "context", "divider", "header", "image", "input", "rich_text", "section", "table"}
BLOCKS["container"] = block(
    {"child_blocks": array(typed(BLOCKS, CHILDREN), 10)},
    title=plain(150),
    rich_text_title=RICH_TEXT,
    subtitle=text(150),
    width=choice("narrow", "standard", "wide", "full"),
    icon=ICON,
    is_collapsible=flag,
    default_collapsed=flag,
    has_header_divider=flag,
)

MESSAGE_ONLY = {"markdown", "context_actions", "plan", "task_card"}
NOT_IN_MODALS = {"table", "data_table", "data_visualization", "container"}
MESSAGE_BLOCKS = array(typed(BLOCKS, BLOCKS.keys() - {"alert"}), 50, 0)
VIEW_FIELDS = {"private_metadata": string(3000, 0), "callback_id": string(255, 0), "external_id": string(255, 0)}
VIEW = typed(
    {
        "home": shape(
            {"blocks": array(typed(BLOCKS, BLOCKS.keys() - MESSAGE_ONLY - {"alert"}), 100, 0)}, **VIEW_FIELDS
        ),
        "modal": shape(
            {"title": plain(24), "blocks": array(typed(BLOCKS, BLOCKS.keys() - MESSAGE_ONLY - NOT_IN_MODALS), 100, 0)},
            submit=plain(24),
            close=plain(24),
            clear_on_close=flag,
            notify_on_close=flag,
            submit_disabled=flag,
            **VIEW_FIELDS,
        ),
    }
)
