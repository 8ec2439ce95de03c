# Sets `bin` to where the environment keeps its programs.
case "$OSTYPE" in
    msys* | cygwin*) bin=.venv/Scripts ;;
    *) bin=.venv/bin ;;
esac
