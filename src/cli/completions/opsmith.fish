# opsmith itself says what may come next, so this file knows no command.
function __opsmith_complete
    set -l words (commandline --tokenize --cut-at-cursor --current-process)
    set -l last (commandline --cut-at-cursor --current-token | string unescape)
    set -l answer ($words[1] complete -- $words[2..] "$last" 2>/dev/null)
    switch "$answer[1]"
        case :files
            __fish_complete_path "$last"
        case :folders
            __fish_complete_directories "$last"
        case '*'
            string join \n -- $answer
    end
end
complete --command opsmith --no-files --arguments '(__opsmith_complete)'
