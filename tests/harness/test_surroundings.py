"""Clocks, seeds, device names, files and standard input."""

from cu2cl import Verdict

TWICE = "\n__global__ void twice(float *x) { x[threadIdx.x] *= 2; }\n"

TIMED = """
    #include <chrono>
    #include <random>
    #include <sys/time.h>
    int main(int, char **argv) {
        timeval now;
        gettimeofday(&now, nullptr);
        srand(time(nullptr) + now.tv_usec);
        std::mt19937 engine(std::random_device{}());
        float *x = upload<float>({float(rand() % 1000), float(engine() % 1000)});
        cudaEvent_t first, last;
        cudaEventCreate(&first);
        cudaEventCreate(&last);
        auto start = std::chrono::steady_clock::now();
        cudaEventRecord(first);
        twice<<<1, 2>>>(x);
        cudaEventRecord(last);
        cudaDeviceSynchronize();
        float ms;
        cudaEventElapsedTime(&ms, first, last);
        cudaDeviceProp properties;
        cudaGetDeviceProperties(&properties, 0);
        printf("%s on %s\\n", argv[0], properties.name);
        printf("%ld | %f\\n", long((std::chrono::steady_clock::now() - start).count()), ms);
        printf("time of flight %.1f ms, %.0f\\n", fetch(x) + 0.5, fetch(x + 1));
    }"""


def test_clocks_seeds_and_device_names_raise_no_alarm(program):
    result = program.write(TWICE + TIMED).verify()
    assert result.verdict is Verdict.MATCH
    assert [masked.mask for masked in result.masked] == ["clock", "device"]
    assert result.device in result.masked[1].example
    assert program.verify(drop_masks=["device"]).verdict is Verdict.DIFFER
    assert program.verify(drop_masks=["clock"]).verdict is not Verdict.MATCH


def test_printed_properties_and_a_grid_sized_by_them_raise_no_alarm(program):
    program.write(
        """
        __global__ void mark(int *x) { x[blockIdx.x] = gridDim.x; }
        int main() {
            cudaDeviceProp card;
            cudaGetDeviceProperties(&card, 0);
            printf("engines\\t- %d\\n", card.multiProcessorCount);
            int *x = upload(std::vector<int>(4096));
            mark<<<card.multiProcessorCount, 1>>>(x);
            printf("marked %d\\n", fetch(x) > 0);
        }"""
    )
    output = program.edit("main.cpp", "(&card, 0);", "(&card, 0); card.multiProcessorCount = 999;")
    result = program.verify(translated=output)
    assert result.verdict is Verdict.MATCH
    assert [(m.mask, m.example) for m in result.masked] == [("properties", "engines\t- 999")]
    assert result.notes[0].endswith("the program sizes its work by the device")


def test_a_result_that_looks_like_a_timing_is_still_compared(program):
    program.write(TWICE + TIMED)
    output = program.edit("main.cpp", "+ 0.5", "+ 9.5")
    assert program.verify(translated=output).verdict is Verdict.DIFFER
    result = program.verify(translated=output, masks=[r"flight ([\d.]+)"])
    assert result.verdict is Verdict.MATCH
    assert result.masked[-1].example.startswith("time of flight")


def test_a_program_that_waits_for_time_to_pass_still_does(program):
    result = program.write(
        TWICE
        + """#include <chrono>
        #include <future>
        #include <thread>
        using namespace std::chrono;
        int main() {
            auto start = steady_clock::now();
            twice<<<1, 1>>>(upload<float>({1}));
            auto late = std::async([] { std::this_thread::sleep_for(200ms); });
            printf("ready %d\\n", late.wait_for(30s) == std::future_status::ready);
            printf("took %ld ns\\n", long((steady_clock::now() - start).count()));
        }"""
    ).verify()
    assert result.verdict is Verdict.MATCH
    assert result.stdout.startswith("ready 1\n")
    assert [masked.mask for masked in result.masked] == ["timing"]


def test_a_result_is_not_hidden_as_a_timing_once_the_clocks_run_free(program):
    program.write(
        TWICE
        + """#include <ctime>
        int main() {
            twice<<<1, 1>>>(upload<float>({1}));
            printf("arrival time = %f\\n", 2.5);
            for (int i = 0; i < 20000; i++) clock();
        }"""
    )
    result = program.verify(translated=program.edit("main.cpp", "2.5", "7.5"))
    assert result.verdict is Verdict.UNCHECKED
    assert "a result or a timing" in result.reason


def test_older_clocks_are_pinned_too(program):
    result = program.write(
        TWICE
        + """#include <sys/timeb.h>
        #include <sys/times.h>
        int main() {
            twice<<<1, 1>>>(upload<float>({1}));
            timeb now;
            tms usage;
            ftime(&now);
            printf("%d %ld\\n", now.millitm, long(times(&usage)));
        }"""
    ).verify()
    assert result.verdict is Verdict.MATCH


FILES = """
    #include <fstream>
    #include <sys/stat.h>
    int main() {
        float given = 0, piped = 0;
        std::ifstream("input.txt") >> given;
        if (scanf("%f", &piped) != 1) return 1;
        float *x = upload<float>({given, piped});
        twice<<<1, 2>>>(x);
        if (mkdir("results", 0777)) return 2;
        std::ofstream("results/first.txt") << "first " << fetch(x) << "\\n";
        FILE *log = fopen("log.txt", "a"), *raw = fopen("part", "wb");
        fprintf(log, "second %g\\n", fetch(x + 1));
        int numbers[2] = {7, 0};
        fwrite(numbers, 4, 2, raw);
        fclose(log), fclose(raw);
        rename("part", "raw.bin");
        remove("input.txt");
        std::string line;
        for (std::ifstream again("log.txt"); getline(again, line);) puts(line.c_str());
    }"""


def test_written_files_are_compared_and_the_folder_is_left_alone(program):
    program.write(TWICE + FILES)
    (program.folder / "input.txt").write_text("3")
    (program.folder / "log.txt").write_text("earlier\n")
    before = {path: path.read_bytes() for path in program.folder.iterdir()}
    result = program.verify(stdin=b"5")
    assert result.reason == "compared 2 lines of output, 3 files and 1 launch of 1 kernel"
    assert result.stdout == "earlier\nsecond 10\n"
    assert {path: path.read_bytes() for path in program.folder.iterdir()} == before

    def first_difference(old, new):
        output = program.edit("main.cpp", old, new)
        found = program.verify(translated=output, stdin=b"5").differences[0]
        return found.message, found.original, found.translated

    assert first_difference('"first " << fetch(x)', '"first " << fetch(x + 1)') == (
        "line 1 of the file results/first.txt differs",
        "first 6",
        "first 10",
    )
    assert first_difference("{7, 0}", "{7, 1}") == (
        "byte 4 of the file raw.bin differs (1 of 8 bytes)",
        "0",
        "1",
    )
    assert "only the original writes the file raw.bin" in first_difference("raw.bin", "other.bin")
