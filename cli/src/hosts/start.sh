# What `sh` on a host reads from its standard input, after `name`, `size` and `flags` are set.
# shellcheck shell=sh disable=SC2154,SC2086,SC2015
# It is one command, so the shell has read all of it before the program follows on the same stream.
{
    echo "deepmate: host $(uname -sm)"
    folder=${XDG_CACHE_HOME:-$HOME/.cache}/deepmate/programs
    if [ ! -x "$folder/$name" ]; then
        mkdir -p "$folder" && draft=$(mktemp "$folder/draft.XXXXXX") || exit 1
        echo "deepmate: send the program"
        head -c "$size" >"$draft" && [ $(($(wc -c <"$draft"))) = "$size" ] &&
            chmod 755 "$draft" && mv -f "$draft" "$folder/$name" || {
            rm -f "$draft"
            exit 1
        }
    fi
    exec "$folder/$name" worker --stdio --log off $flags
}
