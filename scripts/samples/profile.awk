# A made-up TAU profile of one rank of a solver: -v rank=N. Later ranks have more of the mesh.
function path(name, calls, self) {
    paths[++count] = name; calls_of[name] = calls; self_of[name] = self
    for (above = name; above != ""; ) {
        total_of[above] += self
        if (!sub(/ => [^>]*$/, "", above)) above = ""
    }
}
function line(name, calls, self, total, group) { printf "\"%s\" %d 0 %d %d 0 GROUP=\"%s\"\n", name, calls, self, total, group }
BEGIN {
    load = 1 + 0.15 * rank
    path("main", 1, 9000); path("main => read_mesh", 1, 310000); path("main => write_fields", 10, 240000)
    path("main => assemble", 10, 120000); path("main => assemble => integrate", 90000, 880000 * load)
    path("main => solve", 10, 60000); path("main => solve => dot", 4000, 150000)
    path("main => solve => dot => MPI_Allreduce()", 4000, 1900000 - 1200000 * load)
    path("main => solve => precondition", 2000, 90000); path("main => solve => precondition => smooth", 16000, 2100000 * load)
    path("main => solve => precondition => restrict", 8000, 330000); path("main => solve => multiply", 2000, 740000 * load)
    path("main => solve => multiply => MPI_Waitall()", 2000, 180000)
    print 2 * count - 1 " templated_functions_MULTI_TIME\n# Name Calls Subrs Excl Incl ProfileCalls #"
    for (nth = 1; nth <= count; nth++) {
        name = last = paths[nth]
        if (sub(/.* => /, "", last)) line(name, calls_of[name], self_of[name], total_of[name], "TAU_CALLPATH")
        line(last, calls_of[name], self_of[name], total_of[name], last ~ /^MPI/ ? "MPI" : "TAU_USER")
    }
    print "0 aggregates"
}
