<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <title>skillaudit</title>
  <id>urn:skillaudit:{{ instance }}:feed:{{ query }}</id>
  <updated>{{ updated }}</updated>
  <link rel="self" href="/feed.atom?{{ query }}"/>
  <link href="/"/>
  {%- if let Some(next) = next %}
  <link rel="next" href="/feed.atom?{{ next }}"/>
  {%- endif %}
  {%- for event in events %}{% if let Some(it) = event.release %}
  <entry>
    <id>urn:skillaudit:{{ instance }}:log:{{ event.id }}</id>
    <title>{{ it.owner }}/{{ it.skill }}@{{ it.version }}: {{ it.standing }} ({{ event.act }})</title>
    <updated>{{ event.at }}</updated>
    <author><name>{{ event.actor }}</name></author>
    <link href="/{{ it.owner }}/skills/{{ it.skill }}/security-audit?version={{ it.version|urlencode_strict }}"/>
    <category term="{{ it.standing }}"/>
    <summary type="text">{% if let Some(reason) = event.reason %}{{ reason }}{% endif %}</summary>
  </entry>
  {%- endif %}{% endfor %}
</feed>
