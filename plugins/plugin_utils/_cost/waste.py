"""What each run would save on the instance that its measured use needs."""

from .._jobs.database import Database
from .._prices.matching import Matcher
from .._prices.model import GIB
from .per_job import HEADROOM, NEED, load_offers

MEASURABLE_SECONDS = 60  # Schedulers sample use too seldom to judge a shorter run.


def find_waste(db: Database, matcher: Matcher) -> None:
    """Makes the view `wasted`, which is `costed` with each run's `wasted_share`."""
    right_sized = f"""
        select * replace (
            case when run_seconds < {MEASURABLE_SECONDS} then host_cores
                else least(host_cores, ceil(cpu_seconds / run_seconds * {HEADROOM} / hosts))::integer
            end as host_cores,
            case when run_seconds < {MEASURABLE_SECONDS} then host_gib
                else least(host_gib, ceil(peak_memory_bytes / hosts * {HEADROOM} / {GIB}))::bigint
            end as host_gib
        )
    """
    load_offers(db, "right_offers", matcher, db.rows(f"select distinct {NEED} from ({right_sized} from needs)"))
    db.run(f"""
        create view wasted as
        select *, greatest(1 - right_rate / own_rate, 0) as wasted_share
        from ({right_sized} from costed)
        left join (select {NEED}, instances * rate as right_rate from right_offers) using ({NEED})
    """)
