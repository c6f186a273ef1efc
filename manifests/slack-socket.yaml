# Paste this at api.slack.com/apps: Create New App, From a manifest.
# Socket Mode needs no public address. Under Basic Information, make an app-level token with connections:write.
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
      description: Ask a question about your data
      usage_hint: ask [question] | help
      should_escape: true
    - command: /benchmark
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
  socket_mode_enabled: true
  interactivity:
    is_enabled: true
  event_subscriptions:
    bot_events:
      - app_mention
      - app_home_opened
      - channel_shared
      - member_joined_channel
      - message.im
      - message.channels
      - message.groups
