# zsh and fish find the installed completions, which offer commands, flags, types and files.
#: packages zsh fish tmux
#: copies target/dist
install_packages zsh fish tmux
dpkg -i /tmp/dist/poppet_*_amd64.deb >>/tmp/log 2>&1 || fail "it does not install"
cd /w || exit; touch sample.json
echo 'autoload -U compinit; compinit -u' >~/.zshrc
# Without this folder, fish would read every man page in the background.
mkdir -p ~/.local/share/fish/generated_completions
shows() { tmux capture-pane -p -t $shell: >/tmp/screen; grep -qF -- "$1" /tmp/screen; }
for shell in zsh fish; do
  tmux new-session -d -s $shell -x 120 $shell
  tmux send-keys -t $shell: 'echo "re"ady' Enter; await 120 shows ready || fail "$shell did not start"
  for pair in 'poppet stat|us' 'poppet agent --det|ailed-exitcodes' 'poppet describe file_l|ine' 'poppet apply --catalog sam|ple.json'; do
    typed=${pair%|*} rest=${pair#*|}
    tmux send-keys -t $shell: C-u "$typed" Tab
    await 10 shows "$typed$rest" || fail "$shell did not complete '$typed': $(grep . /tmp/screen | tail -n 3 | xargs)"
  done
done
