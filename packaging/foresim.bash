# shellcheck shell=bash
# Completion for bash. foresim itself knows its commands and options: see src/cli/completion.hpp.

_foresim() {
  # shellcheck disable=SC2034  # _init_completion sets them all
  local cur prev words cword answer first
  _init_completion -n =: || return
  local before=("${words[@]:1:cword-1}")
  if [[ $cur == --*=* ]]; then
    before+=("${cur%%=*}")
    cur=${cur#*=}
  fi
  mapfile -t answer < <("${words[0]/#\~/$HOME}" --complete "${before[@]}" "$cur" 2>/dev/null)
  case ${answer[0]-} in
    files) _filedir ;;
    folders) _filedir -d ;;
    job)
      for ((first = 0; first < COMP_CWORD; ++first)); do
        [[ ${COMP_WORDS[first]} != -- ]] || break
      done
      _command_offset $((first + 1))
      return
      ;;
  esac
  answer=("${answer[@]:1}")
  COMPREPLY+=("${answer[@]%%$'\t'*}")
}

complete -F _foresim foresim
