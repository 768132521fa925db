"""The one list of exercises, in course order.

The BUILD files, the guide and the chapters all read it. An exercise called NAME stands in for
its step's NAME.h; NAME_repair stands in for the same header and shares its check.
"""

def _exercise(name, title, section, threaded = False):
    return {"name": name, "section": section, "threaded": threaded, "title": title}

def _sitting(page, *exercises):
    return [dict(exercise, page = page) for exercise in exercises]

# `section` is a heading of the sitting's page. A `threaded` check also runs under TSan.
EXERCISES = {
    "step01_threads": _sitting(
        "1-threads.md",
        _exercise("interleave", "Run jobs side by side", "Two threads", threaded = True),
    ) + _sitting(
        "2-sleeping.md",
        _exercise("parker_repair", "Mend a parker that oversleeps", "A parker to mend", threaded = True),
        _exercise("parker", "A thread's doorbell", "The parker", threaded = True),
    ) + _sitting(
        "3-channels.md",
        _exercise("channel", "A queue between threads", "The channel", threaded = True),
    ),
    "step02_future": _sitting(
        "1-futures.md",
        _exercise("my_future", "A future by hand", "Your first future"),
    ) + _sitting(
        "2-wakers.md",
        _exercise("waker", "Own a raw waker", "The waker and its vtable"),
        _exercise("thread_waker_repair", "Mend a waker that crashes", "A waker that unparks", threaded = True),
        _exercise("thread_waker", "A waker that unparks a thread", "A waker that unparks", threaded = True),
    ) + _sitting(
        "3-block-on.md",
        _exercise("block_on", "Sleep between polls", "Sleeping between polls", threaded = True),
        _exercise("block_on_repair", "Mend a block_on (optional)", "Sleeping between polls", threaded = True),
        _exercise("completion", "A future finished by another thread", "A result from another thread", threaded = True),
    ) + _sitting(
        "4-box-and-pin.md",
        _exercise("box_future", "Hide a future's type", "Type erasure"),
    ),
    "step03_combinators": _sitting(
        "1-chains.md",
        _exercise("map", "Change a future's output", "Map"),
        _exercise("then_repair", "Mend a Then", "Then"),
        _exercise("then", "One future after another", "Then"),
    ) + _sitting(
        "2-and-then-join.md",
        _exercise("and_then", "Go on only after success", "Futures that can fail"),
        _exercise("join", "Wait for both", "Join"),
    ) + _sitting(
        "3-race.md",
        _exercise("race", "Wait for the first", "Race"),
        _exercise("chain", "Put the pieces together", "A chain of your own"),
    ) + _sitting(
        "4-streams.md",
        _exercise("filter", "Skip items of a stream", "Streams"),
        _exercise("fold", "Sum up a stream", "Streams"),
    ) + _sitting(
        "5-sinks.md",
        _exercise("send_all", "Pour a stream into a sink", "Sinks"),
        _exercise("async_channel", "A channel that pushes back", "Back-pressure", threaded = True),
    ),
    "step04_executor": _sitting(
        "1-tasks.md",
        _exercise("round_robin", "Poll every task in turn", "The round-robin executor"),
        _exercise("join_handle", "Get a task's result", "Join handles", threaded = True),
    ) + _sitting(
        "2-time.md",
        _exercise("timer_queue", "Keep deadlines in order", "Timers"),
        _exercise("sleep", "Wait without blocking", "Timers"),
    ) + _sitting(
        "3-wakes.md",
        _exercise("executor_repair", "Mend an executor that never rests", "An executor to mend", threaded = True),
        _exercise("executor", "Poll only what was woken", "The wake-driven executor", threaded = True),
    ) + _sitting(
        "4-giving-up.md",
        _exercise("timeout", "Give up in time", "Timeouts and cancellation"),
    ) + _sitting(
        "5-coroutines.md",
        _exercise("retry", "Try again, as a coroutine", "Your first coroutine"),
    ) + _sitting(
        "6-bridge.md",
        _exercise("async", "Make co_await poll", "The co_await bridge"),
    ) + _sitting(
        "7-thread-pool.md",
        _exercise("thread_pool", "Many threads, one queue", "Sharing one queue", threaded = True),
    ),
    "step05_server": _sitting(
        "1-bytes.md",
        _exercise("codec_repair", "Mend a decoder", "A decoder to mend"),
        _exercise("codec", "Data to bytes and back", "The codec"),
    ) + _sitting(
        "2-sockets.md",
        _exercise("reactor", "Turn readiness into wakes", "The reactor", threaded = True),
    ) + _sitting(
        "3-sending.md",
        _exercise("sender", "Send every byte once", "Sending"),
        _exercise("sender_repair", "Mend a sender (optional)", "Sending"),
    ) + _sitting(
        "4-receiving.md",
        _exercise("receiver", "Read a reply to its end", "Receiving"),
        _exercise("request_reader", "Read a request in any pieces", "Reading a request"),
    ) + _sitting(
        "5-one-connection.md",
        _exercise("handler", "Serve one client", "The handler"),
        _exercise("handler_repair", "Mend a handler (optional)", "The handler"),
    ) + _sitting(
        "6-many-connections.md",
        _exercise("worker", "A thread with an executor", "The workers", threaded = True),
        _exercise("acceptor", "Deal out connections", "The acceptor"),
    ) + _sitting(
        "7-your-server.md",
        _exercise("client", "4000 requests on one thread", "The client"),
        _exercise("client_repair", "Mend a client (optional)", "The client"),
    ),
    "step06_coordination": _sitting(
        "1-select.md",
        _exercise("select_repair", "Mend a select that drops data", "A select to mend"),
        _exercise("select", "Wait for the first of many", "Select"),
    ) + _sitting(
        "2-cancel-safety.md",
        _exercise("buf_reader_repair", "Mend a reader that loses half a line", "Half a message"),
        _exercise("buf_reader", "Read lines, and lose nothing", "The buffered reader"),
    ) + _sitting(
        "3-many-futures.md",
        _exercise("unordered", "Poll only the child that was woken", "A waker for each child", threaded = True),
    ) + _sitting(
        "4-semaphore.md",
        _exercise("wait_queue", "A line that lives in its futures", "The wait queue"),
        _exercise("semaphore_repair", "Mend a semaphore that runs dry", "A semaphore to mend", threaded = True),
        _exercise("semaphore", "Take turns fairly", "The semaphore", threaded = True),
    ) + _sitting(
        "5-notify.md",
        _exercise("notify", "Tell one, or tell all", "Notify", threaded = True),
    ) + _sitting(
        "6-channels.md",
        _exercise("mpsc", "A channel with many senders", "Many senders", threaded = True),
        _exercise("broadcast", "A channel with many receivers", "Many receivers", threaded = True),
    ) + _sitting(
        "7-task-groups.md",
        _exercise("task_group_repair", "Mend a group that crashes under a timeout", "A group to mend"),
        _exercise("task_group", "Children that end with their parent", "The task group"),
    ) + _sitting(
        "8-time-and-fairness.md",
        _exercise("interval", "Tick at a steady rate", "The interval"),
    ),
    "step07_work_stealing": _sitting(
        "1-sleeping.md",
        _exercise("idle_repair", "Mend workers that oversleep", "A protocol to mend", threaded = True),
        _exercise("idle", "Rouse one, and lose no wake", "The sleep protocol", threaded = True),
    ) + _sitting(
        "2-own-queues.md",
        _exercise("shared_queue", "A queue for all, in batches", "The shared queue", threaded = True),
    ) + _sitting(
        "3-stealing.md",
        _exercise("run_queue_repair", "Mend a queue that runs a task twice", "A queue to mend", threaded = True),
        _exercise("run_queue", "A queue that others steal from", "The run queue", threaded = True),
    ) + _sitting(
        "4-slot.md",
        _exercise("lifo_slot", "Run the latest first, for a while", "The slot"),
    ) + _sitting(
        "5-sockets.md",
        _exercise("shared_reactor", "Remember an edge that came first", "The shared reactor", threaded = True),
    ) + _sitting(
        "6-blocking.md",
        _exercise("blocking_pool", "Threads for work that blocks", "The blocking pool", threaded = True),
    ),
}
