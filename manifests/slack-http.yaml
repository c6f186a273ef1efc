# Paste this at api.slack.com/apps: Create New App, From a manifest.
# First replace askwell.example.com with your own host, in all three places.
display_information:
  name: Askwell
  description: Ask a question about your data and get the answer in the thread.
features:
  bot_user:
    display_name: Askwell
    always_online: true
  app_home:
    home_tab_enabled: true
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  slash_commands:
    - command: /askwell
      url: https://askwell.example.com/slack/events
      description: Ask a question about your data
      usage_hint: ask [question] | help
      should_escape: true
    - command: /benchmark
      url: https://askwell.example.com/slack/events
      description: Measure how often a space is right
      usage_hint: run | questions | help
      should_escape: true
oauth_config:
  scopes:
    bot:
      - app_mentions:read
      - chat:write
      - commands
      - channels:history
      - groups:history
      - im:history
      - channels:read
      - groups:read
      - im:read
      - im:write
      - files:read
      - files:write
      - users:read
      - users:read.email
      - usergroups:read
settings:
  socket_mode_enabled: false
  interactivity:
    is_enabled: true
    request_url: https://askwell.example.com/slack/events
  event_subscriptions:
    request_url: https://askwell.example.com/slack/events
    bot_events:
      - app_mention
      - app_home_opened
      - channel_shared
      - member_joined_channel
      - message.im
      - message.channels
      - message.groups
