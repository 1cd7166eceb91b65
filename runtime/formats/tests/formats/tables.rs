use std::fs::File;

use myriad_formats::{
    Cell, CellType, DecimalMark, Table, TableOptions, TableWriter, Wanted, read_table,
};
use myriad_kernel::{Code, Result};
use proptest::prelude::*;

use crate::{assert_refused, file, seeded};

const CLEAN: &str = "tag,body_mass,note\nA,61.5,\"lame, old\"\nB,NA,\nC,-1200,ok\n";

fn read(text: impl AsRef<[u8]>, wanted: Wanted, options: &TableOptions) -> Result<Table> {
    let (_folder, path) = file("deer.csv", text);
    read_table(&path, wanted, options)
}

fn numbers(table: &Table, column: usize) -> Result<Vec<Option<f64>>> {
    (0..table.rows()).map(|row| table.number(row, column)).collect()
}

fn masses(text: impl AsRef<[u8]>, options: &TableOptions) -> Result<Vec<Option<f64>>> {
    numbers(&read(text, Wanted::All(&["body_mass", "tag"]), options)?, 0)
}

#[test]
fn a_table_reads_alike_however_it_was_saved() {
    let european = "tag;body_mass;note\nA;61,5;lame, old\nB;NA;\nC;-1200;ok\n";
    let forms = [
        CLEAN.to_owned(),
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        CLEAN.trim_end().to_owned(),
        european.to_owned(),
        format!("sep=;\n{}", european.replace("-1200", "\u{2212}1\u{a0}200")),
        european.replace(';', "\t"),
        CLEAN.replace("tag,body_mass", "\"TAG\", Body Mass "),
        CLEAN.replace('\n', "\n,,\n\n  \n"),
        CLEAN.replace('\n', ",\n"),
        format!("Deer body_mass by tag,,\n\nSite: north\n{CLEAN}"),
        CLEAN.replace("NA", ""),
        CLEAN.replace("NA", "#N/A").replace("-1200", "\"-1,200.0\"").replace("61.5", "6.15E+01"),
        "  tag  body_mass\n  A   61.5\n  B   NA\n  C -1200\n".to_owned(),
    ];
    for form in forms {
        let read = masses(&form, &TableOptions::default());
        assert_eq!(read.unwrap(), [Some(61.5), None, Some(-1200.0)], "{form}");
    }
}

#[test]
fn a_doubtful_table_is_refused_with_its_row_and_column() {
    for (from, to, cause) in [
        ("61.5", "61.5 kg", "row 2, column `body_mass`: `61.5 kg` is not a number"),
        ("B,NA", "\r\n\r\nB,inf", "row 5, column `body_mass`: `inf` is not a number"),
        ("-1200", "\"1,200\"", "row 4, column `body_mass`: `1,200` could have a decimal mark"),
        ("61.5", "61,5", "row 2: it has 4 cells"),
        ("B,NA,", "B", "row 3: it has 1 cells"),
        ("B,NA,", "B,NA,\"odd", "row 3: a quote opens"),
        ("ok\n", "ok\nTotal,-1138.5,\n", "row 5: it looks like a summary"),
        ("body_mass", "weight", "no column `body_mass`"),
        ("note", "body_mass", "in columns 2 and 3"),
        (CLEAN, "", "no column"),
    ] {
        assert_refused(
            masses(CLEAN.replace(from, to), &TableOptions::default()),
            Code::Input,
            cause,
        );
    }
    assert_refused(
        masses(b"tag,body_mass\n\xe9,1\n", &TableOptions::default()),
        Code::Input,
        "UTF-8",
    );
    let gap = read("rain\n1\n\n3\n", Wanted::All(&["rain"]), &TableOptions::default());
    assert_refused(gap, Code::Input, "row 4: the blank row above");
}

#[test]
fn options_settle_what_a_file_cannot() {
    let text = "tag;body_mass\nA;1.250\nB;-999,0\n";
    let with = |decimal| TableOptions { decimal, missing: vec!["-999".into()] };
    assert_refused(masses(text, &with(None)), Code::Input, "could have a decimal mark");
    assert_eq!(masses(text, &with(Some(DecimalMark::Comma))).unwrap(), [Some(1250.0), None]);
    let text = text.replace(',', ".");
    assert_eq!(masses(text, &with(None)).unwrap(), [Some(1.25), None]);
}

#[test]
fn a_design_may_have_no_header() {
    for text in [
        "1.50000000e+00 2.00000000e+01\n3.00000000e+00 4.00000000e+01\n",
        "1.5,20\n3,40\n",
        "1.5, 20\n3, 40\n",
        "1,5;20\n3;40\n",
        "# b a\n20 1.5\n40 3\n",
        ",a,b\n0,1.5,20\n1,3,40\n",
    ] {
        let table = read(text, Wanted::InOrder(&["a", "b"]), &TableOptions::default()).unwrap();
        let columns = [0, 1].map(|column| numbers(&table, column).unwrap());
        assert_eq!(columns, [[Some(1.5), Some(3.0)], [Some(20.0), Some(40.0)]], "{text}");
    }
    let wide = read("1 2 3\n", Wanted::InOrder(&["a", "b"]), &TableOptions::default());
    assert_refused(wide, Code::Input, "it has 3 cells");
}

#[test]
fn times_must_go_up_in_even_steps() {
    let check = |times: &str| {
        let text = format!("time\n{}\n", times.replace(", ", "\n"));
        read(text, Wanted::All(&["time"]), &TableOptions::default())?.check_even_steps(0)
    };
    for even in [
        "1990, 1995, 2000",
        "2024-02-28, 2024-02-29, 2024-03-01",
        "2023-12-31, 2024-01-31, 2024-02-29",
        "2023-12, 2024-01",
        "2024-01-01T23:00:00Z, 2024-01-02 00:00, 2024/01/02 01:00:00 +00:00",
    ] {
        check(even).unwrap();
    }
    for uneven in ["1, 2, 4", "2, 1", "1, 1", "2024-02-27, 2024-02-28, 2024-03-01"] {
        assert_refused(check(uneven), Code::Input, "is not the next step");
    }
    assert_refused(check("01/02/2024"), Code::Input, "is not a time");
}

#[test]
fn text_that_looks_like_a_formula_stays_text() {
    let (_folder, path) = file("out.csv", "");
    let columns = [("=a".into(), CellType::Text), ("b".into(), CellType::Integer)];
    let mut writer = TableWriter::new(&path, File::create(&path).unwrap(), &columns).unwrap();
    writer.write_row([Cell::Text("@SUM(1,2)"), Cell::Integer(-1)]).unwrap();
    writer.finish().unwrap();
    assert_eq!(std::fs::read_to_string(path).unwrap(), "'=a,b\n\"'@SUM(1,2)\",-1\n");
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn both_formats_give_back_what_was_written(
        rows in prop::collection::vec(
            (any::<u64>(), prop::option::of(-1e30..1e30f32), -1e9..1e9f64, any::<bool>(), "x[a-zé,;\"\n]{0,5}x"),
            0..20,
        ),
    ) {
        use CellType::*;
        let names = ["u", "f", "d", "b", "t"];
        let columns = names.map(String::from).into_iter().zip([Unsigned, Float, Double, Bool, Text]);
        let columns: Vec<_> = columns.collect();
        for name in ["out.csv", "out.parquet"] {
            let (_folder, path) = file(name, "");
            let mut writer = TableWriter::new(&path, File::create(&path).unwrap(), &columns).unwrap();
            for (u, f, d, b, t) in &rows {
                let f = f.map_or(Cell::Missing, Cell::Float);
                writer.write_row([Cell::Unsigned(*u), f, Cell::Double(*d), Cell::Bool(*b), Cell::Text(t)]).unwrap();
            }
            writer.finish().unwrap();
            let wanted = Wanted::All(&["t", "b", "d", "f", "u"]);
            let table = read_table(&path, wanted, &TableOptions::default()).unwrap();
            let back = (0..table.rows()).map(|row| {
                let [t, b, u] = [0, 1, 4].map(|column| table.text(row, column));
                let [d, f] = [2, 3].map(|column| table.number(row, column).unwrap());
                (u.parse().unwrap(), f.map(|f| f as f32), d.unwrap(), b == "true", t.to_owned())
            });
            prop_assert_eq!(&back.collect::<Vec<_>>(), &rows);
        }
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_text_is_read_or_refused(body in "[ab1.,;\"\t \r\né#-]{0,30}", head in "a,b\n|a;b\n|a b\n|") {
        let outcome = read(head + &body, Wanted::InOrder(&["a", "b"]), &TableOptions::default());
        match outcome.and_then(|table| numbers(&table, 1)) {
            Ok(numbers) => prop_assert!(numbers.iter().flatten().all(|number| number.is_finite())),
            Err(error) => prop_assert_eq!(error.code(), Code::Input),
        }
    }
}
