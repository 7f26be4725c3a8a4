#compdef foresim
# Completion for zsh. foresim itself knows its commands and options: see src/cli/completion.hpp.

local -a before answer described
before=("${(@Q)words[2,CURRENT-1]}")
compset -P 1 '--[^=]#=' && before+=("${IPREFIX%=}")
answer=("${(@f)$(${(Q)~words[1]} --complete "${before[@]}" "$PREFIX" 2>/dev/null)}")
described=("${(@)answer[2,-1]/$'\t'/:}")

local failed=1
((${#described})) && _describe word described && failed=0
case $answer[1] in
  files) _files && failed=0 ;;
  folders) _files -/ && failed=0 ;;
  job)
    local -i dashes=${words[(i)--]}
    shift dashes words
    ((CURRENT -= dashes))
    _normal && failed=0
    ;;
esac
return failed
