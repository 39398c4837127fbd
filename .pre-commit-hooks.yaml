- id: skillaudit
  name: skillaudit
  description: Audit the repository's agent skills. Needs `skillaudit` on PATH.
  entry: skillaudit scan
  language: system
  # Any file can change what a skill does, and a skill is judged as a whole.
  pass_filenames: false
  always_run: true
