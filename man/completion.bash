# shellcheck shell=bash
# Bash completion for omp-remote and omp-remoted. It learns commands and options from --help.

# Offers those lines of standard input that begin with $1. They are never expanded.
_omp_remote_offer() {
	local line
	while IFS= read -r line; do
		[[ $line == "$1"* ]] && COMPREPLY+=("$line")
	done
}

# Offers what the help calls $1, such as DIR.
_omp_remote_offer_value() {
	local word=$2 saved=${XDG_CONFIG_HOME:-$HOME/.config}/omp-remote/servers before
	case $1 in
	ADDRESS\[*)
		before=${word%"${word##*,}"}
		[[ -r $saved ]] && _omp_remote_offer "$word" < <(
			before=$before awk '$1 ~ /^[[:alnum:]]/ { print ENVIRON["before"] $1 }' "$saved"
		)
		;;
	*\]HOST) _omp_remote_offer "$word" < <(compgen -A hostname) ;;
	DIR) compopt -o dirnames ;;
	FILE | PATH) compopt -o default ;;
	*PROGRAM*)
		[[ $word == */* ]] || _omp_remote_offer "$word" < <(compgen -c -- "$word")
		compopt -o default
		;;
	esac 2>/dev/null
}

_omp_remote() {
	local program=${1/#\~\//$HOME/} word=$2 help operands value='' earlier options_ended=''
	COMPREPLY=()
	if ((COMP_CWORD == 1)); then
		_omp_remote_offer "$word" < <(
			"$program" --help 2>/dev/null | awk '/^  [a-z]/ { print $1 }'
			printf '%s\n' --help --version
		)
		return 0
	fi
	help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null) || return 0
	operands=${help%%$'\n'*}

	# Bash makes a word of each of the signs in --option=KEY@HOST:PORT.
	local i joined=''
	for ((i = 2; i < COMP_CWORD; i++)); do
		earlier=${COMP_WORDS[i]}
		if [[ $earlier == [=@:] ]]; then
			joined=1
		elif [[ $value || $joined ]]; then
			value='' joined=''
		elif [[ $earlier == -- ]]; then
			options_ended=1
		elif [[ $earlier == --* && ! $options_ended ]]; then
			value=$(option=$earlier awk '/^  --/ && $1 == ENVIRON["option"] { print $2 }' <<<"$help")
		elif [[ $operands == *'[ARG...]' ]]; then
			compopt -o default 2>/dev/null # the rest is the program's own
			return 0
		fi
	done

	if [[ $value ]]; then
		_omp_remote_offer_value "$value" "$word"
	elif [[ $word == -* && ! $options_ended ]]; then
		_omp_remote_offer "$word" < <(
			awk '/^  --/ { print $1 }' <<<"$help"
			printf '%s\n' --help --version
		)
	else
		_omp_remote_offer_value "$operands" "$word"
	fi
	return 0
}

complete -F _omp_remote omp-remote omp-remoted
