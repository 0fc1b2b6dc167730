#!/usr/bin/env bash
# Makes the folder $1 a toolkit whose ptxas crashes when it is given the option $2.
set -eu
tools=$(dirname "$(PATH=$CUDA_PATH/bin:$PATH command -v ptxas)")
mkdir -p "$1/bin"
ln -s "$CUDA_PATH"/{include,lib,lib64} "$tools/../nvvm" "$1"
ln -s "$tools"/{nvlink,fatbinary} "$1/bin"
cat >"$1/bin/ptxas" <<END
#!/usr/bin/env bash
[[ " \$* " = *" $2 "* ]] && kill -SEGV \$\$
exec "$tools/ptxas" "\$@"
END
chmod +x "$1/bin/ptxas"
