import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.io.StreamTokenizer;
import java.math.BigDecimal;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Scanner;
import java.util.StringTokenizer;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Does what solutions commonly do, so that the classes which that loads can be archived. */
class WarmUp {
    public static void main(String[] args) throws IOException {
        PrintWriter out = new PrintWriter(new BufferedWriter(new OutputStreamWriter(System.out)));
        read(out);
        collect(out, new ArrayList<>(List.of(3, 1, 2)));
        out.flush();
    }

    static void read(PrintWriter out) throws IOException {
        BufferedReader reader = new BufferedReader(new InputStreamReader(System.in));
        reader.readLine();
        new StreamTokenizer(reader).nextToken();
        new Scanner(System.in).hasNext();

        Scanner scanner = new Scanner("1 2 3.5 word and a line");
        int small = scanner.nextInt();
        long large = scanner.nextLong();
        double real = scanner.nextDouble();
        String word = scanner.next() + new StringTokenizer(scanner.nextLine()).nextToken();

        // Each shape of concatenation has classes of its own.
        out.println(List.of("" + small, "" + large, "" + real, " " + word, word + small));
        out.println(List.of(small + " " + small, large + " " + large, small + " " + large));
        out.printf("%d %s %.6f%n", small, word, new BigDecimal(real).pow(30));
    }

    static void collect(PrintWriter out, List<Integer> list) {
        int[] numbers = Arrays.stream("1 2".split("\\s+")).mapToInt(Integer::parseInt).toArray();
        Arrays.sort(numbers);
        Arrays.sort(new int[][] {{2}, {1}}, (a, b) -> a[0] - b[0]);
        list.sort((a, b) -> numbers[0] * a - b);
        list.sort(Comparator.comparingInt((Integer a) -> a).thenComparing(a -> -a).reversed());
        list.forEach(out::println);

        Map<Integer, Integer> map = new HashMap<>();
        map.merge(1, 1, Integer::sum);
        map.computeIfAbsent(2, a -> a);
        out.println(List.of(map, new TreeSet<>(list), new ArrayDeque<>(list)));
        out.println(List.of(new PriorityQueue<>(list), new LinkedList<>(list)));

        IntStream odd = IntStream.range(0, 3).filter(a -> a % 2 == 1).sorted();
        out.println(odd.boxed().map(String::valueOf).collect(Collectors.joining(" ")));
        out.println(list.stream().mapToLong(a -> a).sum());
    }
}
