-- Each parser gives null for text that it cannot read.

-- The fields of a line that Python has split.
create macro split_fields(text) as string_split(text, chr(31));

-- The words of a line with any blanks and tabs between them. Most lines have single blanks, and need no filter.
create macro split_words(text) as case
    when contains(text, '  ') or contains(text, chr(9))
        then list_filter(string_split(replace(text, chr(9), ' '), ' '), lambda word: word <> '')
    else string_split(trim(text), ' ')
end;

create macro number(text) as try_cast(text as double);

-- trim is slow, and few texts need it.
create macro trimmed(text) as case when prefix(text, ' ') or suffix(text, ' ') then trim(text) else text end;

-- The first of the names that is neither empty nor one of a scheduler's words for none.
create macro first_named(names, placeholders) as
    list_filter(names, lambda name: name <> '' and not list_contains(placeholders, name))[1];

create macro positive(figure) as case when figure > 0 then figure end;

-- Plain seconds, or [D-][HH:]MM:SS[.fff] with any number of hours.
create macro seconds(text) as case
    when text = '00:00:00' then 0  -- Nearly every job's Suspended is this.
    when not contains(text, ':') then number(text)
    when contains(text, ' ') or suffix(text, 'M') or suffix(text, 'm') then null  -- The cast would drop a PM.
    when contains(text, '-') then epoch(try_cast(replace(text, '-', ' days ') as interval))
    when text like '%:%:%' then epoch(try_cast(text as interval))
    else epoch(try_cast('0:' || text as interval))
end;

-- A number with K, M, G, T or P in powers of 1024, or else in `unit` bytes.
create macro bytes(text, unit) as case
    when suffix(text, 'K') then number(text[:-2]) * 1024
    when suffix(text, 'M') then number(text[:-2]) * 1048576
    when suffix(text, 'G') then number(text[:-2]) * 1073741824
    when suffix(text, 'T') then number(text[:-2]) * 1099511627776
    when suffix(text, 'P') then number(text[:-2]) * 1125899906842624
    else number(text) * unit
end;

-- From epoch seconds, milliseconds, microseconds or nanoseconds.
create macro epoch_seconds(stamp) as
    floor(stamp / case when stamp > 1e17 then 1e9 when stamp > 1e14 then 1e6 when stamp > 1e11 then 1e3 else 1 end);

-- The commonest form has 19 characters and no offset, and is spared the search.
create macro is_bare_time(text) as text like '____-__-_____:__:__';

create macro has_offset(text) as
    not is_bare_time(text) and regexp_matches(text, ':\d\d(\.\d+)? ?(Z|UTC|[+-]\d\d(:?\d\d)?)$');

create macro is_local_time(text) as contains(text, ':') and not has_offset(text);

-- Epoch seconds from a time in ISO order or from an epoch. In an hour that the clock repeats, it is the later one.
-- readers/times.py brings other spellings to these. The cast alone would drop a PM or a zone's name.
create macro instant(text, zone) as floor(case
    when zone = 'UTC' and is_bare_time(text) then epoch(try_cast(text as timestamp))
    when not contains(text, '-') and not contains(text, '/') and not contains(text, '+')
        then epoch_seconds(try_cast(text as double))
    when has_offset(text) then epoch(try_cast(text as timestamptz))
    when not is_bare_time(text)
        and not regexp_full_match(text, '\d{4}[/-]\d\d?[/-]\d\d?([T ]\d\d?:\d\d(:\d\d(\.\d+)?)?)?') then null
    when zone = 'UTC' then epoch(try_cast(text as timestamp))
    else epoch(try(timezone(zone, try_cast(text as timestamp))))
end);

-- The first instant at which the clock showed the same time.
create macro first_showing(moment, zone) as case
    when try(timezone(zone, to_timestamp(moment - 3600)) = timezone(zone, to_timestamp(moment))) then moment - 3600
    else moment
end;

-- Slurm writes an exit code, a colon and a signal.
create macro slurm_exit_code(text) as case
    when text = '0:0' then 0
    else coalesce(128 + positive(number(split_part(text, ':', 2))), number(split_part(text, ':', 1)))
end;

-- From Slurm's TRES, such as cpu=8,gres/gpu=2,gres/gpu:a100=2. The count without a model includes those with one.
create macro tres_count(text, gres) as case when contains(text, 'gres/' || gres) then coalesce(
    bytes(regexp_extract(text, '(?:^|, ?)gres/' || gres || '=([^,]*)', 1), 1),
    list_sum([bytes(count, 1) for count in regexp_extract_all(text, 'gres/' || gres || ':[^=,]*=([^,]*)', 1)])
) end;

create macro tres_gpu_model(text) as case
    when contains(text, 'gres/gpu:') then array_to_string(regexp_extract_all(text, 'gres/gpu:([^=,]*)=', 1), ',')
    when contains(text, ':')
        then nullif(array_to_string(regexp_extract_all(text, 'gres/(?:shard|mps):([^=,]*)=', 1), ','), '')
end;

-- sacct shortens ConsumedEnergy in powers of 1000, unlike its sizes. The long numbers are Slurm's marks for no value.
create macro joules(text) as case
    when text not in ('', '0', '4294967294', '18446744073709551614', '18446744073709551615') then positive(coalesce(
        number(text),
        round(number(text[:-2]) * pow(1000, positive(strpos('KMGTPE', upper(text[-1])))))
    ))
end;

-- From Slurm's GRES, such as gpu, gpu:2 or gpu:a100:2(IDX:0-1). Some versions write the name gpu as its id, 7696487.
create macro gres_gpus(text) as list_sum([
    coalesce(number(regexp_extract(entry, '[:=](\d+)(?:\(|$)', 1)), 1)
    for entry in regexp_extract_all(text, '(?:^|,|gres[:/]|PER_[A-Z]+:)(?:gpu|7696487)\b([^,]*)', 1)
]);

create macro gres_gpu_model(text) as
    nullif(array_to_string(regexp_extract_all(text, '\bgpu:([\w.-]*[A-Za-z][\w.-]*)', 1), ','), '');

-- How many hosts a list such as a,n[01-04,07] names. A name with two pairs of brackets is not counted.
create macro count_of_hosts(text) as case when not regexp_matches(text, '\][^,]*\[| ') then list_sum([
    coalesce(number(regexp_extract(entry, '-(\d+)$', 1)) - number(regexp_extract(entry, '^(\d+)-', 1)) + 1, 1)
    for entry in string_split(regexp_replace(nullif(text, ''), '[^,\[]*\[|\][^,]*', '', 'g'), ',')
]) end;

-- The hosts of such a list. No step has over 100,000.
create macro hosts_of(text) as flatten([
    case when part.spans = '' then [part.stem] else flatten([
        [
            part.stem || lpad(n::varchar, greatest(len(span[1]), len(n::varchar))::integer, '0') || part.rest
            for n in generate_series(span[1]::bigint, least(span[-1]::bigint, span[1]::bigint + 100000))
        ]
        for span in [string_split(entry, '-') for entry in regexp_extract_all(part.spans, '\d{1,15}(?:-\d{1,15})?')]
    ]) end
    for part in [
        regexp_extract(name, '([^\[]*)\[?([^\]]*)\]?(.*)', ['stem', 'spans', 'rest'])
        for name in regexp_extract_all(text, '(?:[^,\[]|\[[^\]]*\])+')
    ]
]);

-- PBS and LSF also state how long a job ran, which leaves out suspension. A gap of up to five minutes is the
-- prologue and epilogue, during which the job does hold its cores. A stated 0 means that it was not measured.
create macro without_suspension(start_to_end, stated) as case
    when stated > 0 and stated < start_to_end - 300 then stated
    else start_to_end
end;

-- A sum in whole billionths, which does not depend on the order in which threads add.
create macro total(figure) as
    (sum(floor(figure)::bigint) + sum(((figure - floor(figure)) * 1e9)::bigint) / 1e9)::double;
