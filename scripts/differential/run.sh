#!/bin/bash
# Runs generated shell programs, each in a subshell. Whatever they would send is written beside each.
while IFS=$'\t' read -r program SENT; do
  export SENT
  # shellcheck disable=SC1090
  (. "$program") </dev/null >/dev/null 2>"$SENT.log"
  if [[ $(<"$SENT.log") =~ syntax\ error|command\ not\ found|bad\ subst ]]; then
    mv "$SENT.log" "$SENT.error"
  fi
done
