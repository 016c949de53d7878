-- The run of rocprof/, as rocprofv3's database has it.
PRAGMA page_size = 512;
CREATE TABLE rocpd_string_a1 (id integer PRIMARY KEY, string);
CREATE TABLE rocpd_info_node_a1 (id integer PRIMARY KEY, hostname);
CREATE TABLE rocpd_info_process_a1 (id integer PRIMARY KEY, pid, command);
CREATE TABLE rocpd_info_thread_a1 (id integer PRIMARY KEY, pid, tid, name);
CREATE TABLE rocpd_info_agent_a1 (id integer PRIMARY KEY, type, type_index);
CREATE TABLE rocpd_info_kernel_symbol_a1 (id integer PRIMARY KEY, kernel_name, display_name);
CREATE TABLE rocpd_track_a1 (id integer PRIMARY KEY, tid, name_id);
CREATE TABLE rocpd_event_a1 (id integer PRIMARY KEY, category_id, stack_id, correlation_id, extdata);
CREATE TABLE rocpd_region_a1 (id integer PRIMARY KEY, tid, start, end, name_id, event_id);
CREATE TABLE rocpd_sample_a1 (id integer PRIMARY KEY, track_id, timestamp, event_id);
CREATE TABLE rocpd_kernel_dispatch_a1 (id integer PRIMARY KEY, agent_id, kernel_id, queue_id, stream_id, start, end, grid_size_x, event_id);
CREATE TABLE rocpd_memory_copy_a1 (id integer PRIMARY KEY, start, end, name_id, dst_agent_id, src_agent_id, size, stream_id, event_id);
INSERT INTO rocpd_string_a1 (string) VALUES ('MARKER_CORE_RANGE_API'), ('HIP_RUNTIME_API_EXT'), ('roctxThreadRangeA'),
  ('hipMemcpyAsync'), ('hipLaunchKernel'), ('hipExtLaunchKernel'), ('hipDeviceSynchronize'), ('MEMORY_COPY_HOST_TO_DEVICE');
INSERT INTO rocpd_info_node_a1 VALUES (1, 'node7');
INSERT INTO rocpd_info_process_a1 VALUES (7, 7, '/bin/train --fast');
INSERT INTO rocpd_info_thread_a1 VALUES (7, 7, 7, NULL);
INSERT INTO rocpd_info_agent_a1 VALUES (0, 'CPU', 0), (4, 'GPU', 2);
INSERT INTO rocpd_info_kernel_symbol_a1 VALUES (1, '_Z3addPfi.kd', 'add(float*, int)'), (2, 'ncclDevKernel_Generic(ncclDevComm*)', NULL);
INSERT INTO rocpd_track_a1 VALUES (1, 7, 1);
INSERT INTO rocpd_event_a1 VALUES (11, 1, 1, 0, '{"message": "step, the first"}'), (12, 2, 2, 0, '{}'), (13, 2, 3, 0, '{}'),
  (14, 2, 4, 0, '{}'), (15, 2, 5, 0, '{}'), (16, 1, 6, 0, '{"message": "done"}'), (17, 8, 2, 0, '{}'), (18, 8, 3, 0, '{}'), (19, 8, 4, 0, '{}');
INSERT INTO rocpd_region_a1 VALUES (1, 7, 1000, 20000, 3, 11), (2, 7, 1000, 2000, 4, 12), (3, 7, 3000, 4000, 5, 13),
  (4, 7, 4000, 5000, 6, 14), (5, 7, 5000, 20000, 7, 15);
INSERT INTO rocpd_sample_a1 VALUES (6, 1, 20000, 16);
INSERT INTO rocpd_kernel_dispatch_a1 VALUES (1, 4, 1, 1, 1, 6000, 12000, 1024, 18), (2, 4, 2, 1, 1, 12000, 19000, 256, 19);
INSERT INTO rocpd_memory_copy_a1 VALUES (1, 2000, 5000, 8, 4, 0, 4096, 1, 17);
