#!/usr/bin/env bash
# The GitHub Action's audit step. action.yml passes its inputs as AUDIT_* variables.
set -euo pipefail

work=$(mktemp -d "$RUNNER_TEMP/skillaudit.XXXXXX")
arguments=()

# Until the script ends, the runner obeys no workflow command that a path or a message may hold.
token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "::stop-commands::$token"
trap 'printf "\n::%s::\n" "$token"' EXIT
exec 2>&1

give_up() {
  echo "error: $1"
  echo "status=2" >> "$GITHUB_OUTPUT"
  exit 2
}

# Passes a file to --config or --baseline. A pull request must not excuse itself, so there the base branch's copy counts.
pass_file() {
  local option=$1 path=$2 base=${AUDIT_BASE_COMMIT:-} listed blob copy
  [[ -n $path ]] || return 0
  if [[ -z $base ]]; then
    arguments+=("--$option=$path")
    return
  fi
  [[ $base =~ ^[0-9a-f]{40,64}$ ]] || give_up "the base of this pull request is not a commit id"
  git cat-file -e "$base^{commit}" 2> /dev/null || git fetch --quiet --no-tags --depth=1 origin "$base" ||
    give_up "cannot fetch the base commit $base; check out with fetch-depth: 0"
  listed=$(git --literal-pathspecs ls-tree "$base" -- "$path") || give_up "$option must be a path inside the repository"
  if [[ -z $listed ]]; then
    echo "note: $path is not on the base branch, so this audit runs without it"
    return
  fi
  [[ $listed == 100* && $listed != *$'\n'* ]] || give_up "$path is not a plain file on the base branch"
  read -r _ _ blob _ <<< "$listed"
  mkdir "$work/$option"
  copy=$work/$option/${path##*/}
  git cat-file blob "$blob" > "$copy"
  if [[ $option == config ]] && grep -qE 'extends|trusted-roots|allowed-signers' "$copy"; then
    # The files that settings name must be the base's too.
    mkdir "$work/base"
    GIT_INDEX_FILE=$work/index git --work-tree="$work/base" read-tree -u --reset "$base" || give_up "cannot read the base commit"
    copy=$work/base/$(git rev-parse --show-prefix)$path
  fi
  echo "note: using the base branch's $path, not the checkout's"
  arguments+=("--$option=$copy")
}

pass_file config "${AUDIT_CONFIG:-}"
pass_file baseline "${AUDIT_BASELINE:-}"
[[ -z ${AUDIT_FAIL_ON:-} ]] || arguments+=("--fail-on=$AUDIT_FAIL_ON")

reports=("sarif=$work/audit.sarif" "markdown=$work/audit.md" "json=$work/audit.json" "html=$work/audit.html")
for report in "${reports[@]}"; do
  arguments+=("--report=$report")
done

arguments+=(--)
while read -r target; do
  target=${target%$'\r'}
  [[ -z $target ]] || arguments+=("$target")
done <<< "${AUDIT_TARGETS:-}"

status=0
# GitHub ignores SARIF's suppressions. As a variable, this does not upset an older `binary`.
export SKILLAUDIT_SARIF_OPEN_ONLY=1
"$AUDIT_BINARY" scan "${arguments[@]}" || status=$?

for report in "${reports[@]}"; do
  [[ ! -f ${report#*=} ]] || echo "$report" >> "$GITHUB_OUTPUT"
done
echo "status=$status" >> "$GITHUB_OUTPUT"
[[ ! -f $work/audit.md ]] || cat "$work/audit.md" >> "$GITHUB_STEP_SUMMARY"
exit "$status"
