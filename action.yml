name: skillaudit
description: Audit agent skills for harm and weaknesses, without running them
branding:
  icon: shield
  color: blue

inputs:
  targets:
    description: Skills, or folders to search for skills, one a line
    default: "."
  fail-on:
    description: The outcome that fails the step, `review` or `block`. Defaults to the settings' value, then to `block`
    default: ""
  config:
    description: The repository's settings file. On a pull request it is read from the base branch
    default: ""
  baseline:
    description: The repository's baseline file. On a pull request it is read from the base branch
    default: ""
  binary:
    description: A skillaudit program to use, instead of building the one that comes with this action
    default: ""

outputs:
  status:
    description: 0 if the audit passed, 1 if a skill reached `fail-on`, 2 if something could not be audited
    value: ${{ steps.audit.outputs.status }}
  sarif:
    description: The path of the SARIF log
    value: ${{ steps.audit.outputs.sarif }}
  markdown:
    description: The path of the Markdown report
    value: ${{ steps.audit.outputs.markdown }}
  json:
    description: The path of the JSON report
    value: ${{ steps.audit.outputs.json }}
  html:
    description: The path of the audit page
    value: ${{ steps.audit.outputs.html }}

runs:
  using: composite
  steps:
    - name: Identify this version
      id: version
      if: inputs.binary == ''
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find Cargo.toml Cargo.lock crates -type f | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "hash=$hash" >> "$GITHUB_OUTPUT"

    - name: Restore an earlier build
      id: cache
      if: inputs.binary == ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/skillaudit-build
        key: skillaudit-${{ runner.os }}-${{ runner.arch }}-${{ steps.version.outputs.hash }}

    # Built from the action's own folder, so that the audited repository's Cargo and toolchain settings have no say.
    - name: Build skillaudit
      if: inputs.binary == '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        cargo install --locked --path crates/skillaudit --no-default-features --features engines,expressions,remote,signatures \
          --root "$RUNNER_TEMP/skillaudit-build"

    # Saved here because a job whose audit fails would save nothing at its end.
    - name: Keep the build
      if: inputs.binary == '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/skillaudit-build
        key: ${{ steps.cache.outputs.cache-primary-key }}

    # Inputs travel in the environment: an expression inside `run` would become code.
    - name: Audit
      id: audit
      shell: bash
      env:
        AUDIT_BINARY: ${{ inputs.binary || format('{0}/skillaudit-build/bin/skillaudit', runner.temp) }}
        AUDIT_TARGETS: ${{ inputs.targets }}
        AUDIT_FAIL_ON: ${{ inputs.fail-on }}
        AUDIT_CONFIG: ${{ inputs.config }}
        AUDIT_BASELINE: ${{ inputs.baseline }}
        AUDIT_BASE_COMMIT: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
      run: bash "$GITHUB_ACTION_PATH/action/audit.sh"
