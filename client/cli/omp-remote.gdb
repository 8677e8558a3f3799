# Lets one gdb follow a program into its kernels, under `omp-remote run --debug`. It needs gdb's Python.
#
# The kernels run in a worker, which is another process. The library calls omp_remote_debugger_hook()
# with its id, and gdb then attaches to it as a second inferior and goes on.
set breakpoint pending on
set schedule-multiple on
set print inferior-events off
set print thread-events off

python
import gdb


class Hook(gdb.Breakpoint):
    """Stops when a worker starts, and just before the workers end."""

    def __init__(self) -> None:
        super().__init__("omp_remote_debugger_hook", internal=True)
        self.silent = True
        self.workers: list[gdb.Inferior] = []
        gdb.events.stop.connect(self.handle_stop)

    def handle_stop(self, event: gdb.StopEvent) -> None:
        if self not in getattr(event, "breakpoints", ()):
            return
        thread, process = gdb.selected_thread(), int(gdb.parse_and_eval("(int)$rdi"))
        if process:
            self.attach(process)
        else:
            self.detach()
        thread.switch()
        gdb.execute("continue")

    def attach(self, process: int) -> None:
        gdb.execute("add-inferior", to_string=True)
        self.workers.append(max(gdb.inferiors(), key=lambda inferior: inferior.num))
        gdb.execute(f"inferior {self.workers[-1].num}", to_string=True)
        gdb.execute(f"attach {process}", to_string=True)

    def detach(self) -> None:
        for worker in self.workers:
            if worker.pid:
                gdb.execute(f"detach inferiors {worker.num}", to_string=True)
        self.workers.clear()


hooks: list[Hook] = []


def watch_for_library(event: gdb.NewObjFileEvent) -> None:
    if not hooks and (event.new_objfile.filename or "").endswith("libomptarget-remote.so"):
        hooks.append(Hook())


def return_to_program() -> None:
    """Makes `run` start the program again, and not the worker in which gdb has stopped."""
    for hook in hooks:
        hook.detach()
    gdb.execute("inferior 1", to_string=True)


gdb.events.new_objfile.connect(watch_for_library)
end

define hook-run
python return_to_program()
end
