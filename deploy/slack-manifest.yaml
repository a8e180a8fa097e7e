# Paste this at https://api.slack.com/apps under "Create New App", "From a manifest". docs/guides/slack.md has the other steps.
display_information:
  name: Escalation Bus
  description: Asks you before an agent acts.
  background_color: "#3d4fd6"
features:
  bot_user:
    display_name: Escalation Bus
    always_online: true
  app_home:
    home_tab_enabled: false
    messages_tab_enabled: true
    messages_tab_read_only_enabled: true
oauth_config:
  scopes:
    bot:
      - chat:write
      # Lets a tier name a public channel to which the app has not been invited.
      - chat:write.public
settings:
  interactivity:
    is_enabled: true
    # For signed HTTP, set socket_mode_enabled to false and give the bus's public address here:
    # request_url: https://escbus.example.com/slack/events
  socket_mode_enabled: true
  org_deploy_enabled: false
  token_rotation_enabled: false
