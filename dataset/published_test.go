package dataset

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/itchyny/timefmt-go"
)

// A publication is a made-up file in the form that some kind of publisher uses.
type publication struct {
	above, row, below string // in row, % is as in strftime, § is the quarter, @ counts from 1, and $ or € is the measurement
	step              string // between the rows; "" is a day
	options           Options
	layout            Layout
	column            string // which holds the measurement
	next              string // the time after the last row
	notes             string // parts of the notes, with bars between
}

const publishedRows = 30

func measurement(k int) float64 { return 10 + float64(k*7%23)/4 }

func (p publication) text() string {
	step, _ := ParseStep(cmp.Or(p.step, "1d"))
	file := p.above
	for k := range publishedRows {
		t := time.Date(2021, time.December, 1, 0, 0, 0, 0, time.UTC).AddDate(0, k*step.Months, 0).Add(time.Duration(float64(k)*step.Seconds) * time.Second)
		v := fmt.Sprintf("%.2f", measurement(k))
		file += strings.NewReplacer("€", strings.Replace(v, ".", ",", 1), "$", v, "@", fmt.Sprint(k+1), "§", fmt.Sprint((int(t.Month())+2)/3)).Replace(timefmt.Format(t, p.row)) + "\n"
	}
	return file + p.below
}

var longComment = strings.Repeat("# The data are free to use, provided that the source is named; see page 2, section 3.\n", 1200)

var publications = map[string]publication{
	"observatory": {
		above: longComment + "#\n# year month   decimal  average\n", row: " %Y  %_m  %Y.5   $", step: "1mo",
		layout: Layout{Time: "year,month"}, column: "average", next: "2024\t6", notes: "above line 1202",
	},
	"percent comments": {
		above: "% Estimated anomalies, 1951-1980: 8.6 +/- 0.1\n%\n%        Monthly\n% Year, Month,  Anomaly\n \n", row: "  %Y    %-m    $", step: "1mo",
		layout: Layout{Time: "Year,Month"}, column: "Anomaly", next: "2024\t6",
	},
	"comments and no names": {
		above: "# Tide \"gauge\n# Hourly heights in metres above the datum\n#\n", row: "%Y %m %d %H  $", step: "1h",
		layout: Layout{Time: "1,2,3,4"}, column: "5", next: "2021\t12\t02\t06", notes: "no header",
	},
	"prose that has a word for each column": {
		above: "# Mean sea level\n", row: "%Y %m $", step: "1mo", layout: Layout{Time: "x1,x2"}, column: "x3", next: "2024\t06",
	},
	"station record": {
		above: "Hilltop\nLocation: 450900E 207200N, Lat 51.761 Lon -1.262, 63 metres amsl\nMissing data are marked by  ---.\n" +
			"   yyyy  mm   tmax    af    rain\n              degC  days      mm\n",
		row: "   %Y  %_m   $   ---    62.8", step: "1mo", below: "   2024   6    ---   0   ---  Provisional\n",
		options: Options{Missing: "---"}, layout: Layout{Time: "yyyy,mm"}, column: "tmax", next: "2024\t7", notes: "line 5|after the last column on line 36",
	},
	"buoy": {
		above: "#YY  MM DD hh mm WSPD  WVHT\n#yr  mo dy hr mn m/s      m\n", row: "%Y %m %d %H %M $    MM", step: "10min",
		layout: Layout{Time: "YY,MM,DD,hh,mm"}, column: "WSPD", next: "2021\t12\t01\t05\t00", notes: "line 2",
	},
	"river gauge": {
		above: "# Data for 1 site\n#\nagency_cd\tsite_no\tdatetime\tflow\tflow_cd\n5s\t15s\t20d\t14n\t10s\n", row: "RIV\t01646500\t%F\t$\tA",
		layout: Layout{Time: "datetime", Sequence: "site_no"}, column: "flow", next: "2021-12-31", notes: "line 4",
	},
	"commented header above a gap": {
		above: "# SOURCE: the weather institute\n# TG = mean (in 0.1 degrees), daily\n\n# STN,YYYYMMDD,   HH,   TG\n\n", row: "  260,%Y%m%d,  %_H, $", step: "1h",
		layout: Layout{Time: "YYYYMMDD,HH"}, column: "TG", next: "20211202\t6",
	},
	"padded semicolons": {
		above: "STATION;MESS_DATUM;  QN;  TT;eor\n", row: "    44;%Y%m%d%H;    3;  $;eor", step: "1h", below: "\x1a\n",
		layout: Layout{Time: "MESS_DATUM"}, column: "TT", next: "2021120206",
	},
	"a table about the site above the table": {
		above: "latitude,longitude,elevation,timezone\n52.5,13.4,38.0,GMT\n\ntime,temperature (°C)\n", row: "%FT%R,$", step: "1h",
		layout: Layout{Time: "time"}, column: "temperature (°C)", next: "2021-12-02T06:00",
	},
	"and one that is as wide": {
		above: "latitude,longitude\n52.5,13.4\n\ntime,temperature\n", row: "%FT%R,$", step: "1h", layout: Layout{Time: "time"}, column: "temperature", next: "2021-12-02T06:00",
	},
	"satellite product": {
		above: "-BEGIN HEADER-\nDates (month/day/year): 12/01/2021 through 12/30/2021\nThe value for missing data: -999\nT2M  Temperature at 2 Meters (C)\n-END HEADER-\nYEAR,DOY,T2M\n",
		row:   "%Y,%-j,$", layout: Layout{Time: "YEAR,DOY"}, column: "T2M", next: "2021\t365",
	},
	"solar series with a legend below": {
		above: "Latitude (decimal degrees):\t45.000\nElevation (m):\t250\n\n\ntime,G(i),T2m\n", row: "%Y%m%d:%H%M,0.0,$", step: "1h",
		below:  "\nG(i): Global irradiance (W/m2)\nT2m: 2-m air temperature, in degrees, hourly\n\n\nSolar atlas (c) 2001-2024\n",
		layout: Layout{Time: "time", TimeFormat: "%Y%m%d:%H%M"}, column: "T2m", next: "20211202:0600", notes: "notes on lines 37-41",
	},
	"names with spaces, lined up": {
		above: "Day         Max temp   Min temp\n----------  --------   --------\n", row: "%F     $       3.5", layout: Layout{Time: "Day"}, column: "Max temp", next: "2021-12-31",
	},
	"tabs and spaces":        {above: "n\t\tlevel   flow\n", row: "@\t $\t\t3", column: "level", layout: Layout{Time: "n"}, next: "31"},
	"spaces above tabs":      {above: "n level flow\n", row: "@\t$\t3", column: "level"},
	"a tab before a name":    {above: "mpg cylinders name\n", row: "$   8\t\"road king @\"", column: "mpg"},
	"spaces, decimal comma":  {above: "n wert\n", row: "@ €", column: "wert"},
	"tabs around a time":     {above: "My small logger\ndate time\tair temp\n", row: "%F %T\t$", layout: Layout{Time: "date time"}, column: "air temp", next: "2021-12-31 00:00:00"},
	"prose above one column": {above: "Heights at pier 4\nin metres, 2021\nheight\n", row: "$", column: "height"},
	"prose above and below": {
		above: "Table 2. Mean levels\nThe gauge was moved in 1998, by 20 metres.\nyear month level\n", row: "%Y %m $", step: "1mo",
		below:  "2024 values are provisional\nSource: the \"river office\".\n",
		layout: Layout{Time: "year,month"}, column: "level", next: "2024\t06", notes: "lines 34-35",
	},

	"statistics office, details below the title": {
		above: "\"Title\",\"Price index\"\n\"Code\",\"D7BT\"\n\"PreUnit\",\"\"\n\"Release date\",\"14-02-2024\"\n\"Next release\",\"20 March 2024\"\n\"Important notes\",\n",
		row:   "\"%Y %^b\",\"$\"", step: "1mo", layout: Layout{Time: "Title"}, column: "Price index", next: "2024 Jun", notes: "lines 2-6",
	},
	"statistics office, footnotes": {
		above: "\"Retail sales 1 2\"\n\"Frequency: Monthly\"\n\n\"Reference period\",\"Sales\"\n,\"Dollars\"\n", row: "\"%B %Y\",\"$\"", step: "1mo",
		below:  "\nFootnotes:\n1,\"Seasonally adjusted, see\nthe guide.\"\n2,\"Revised.\"\n\n\"How to cite: Table 20-10\"\n",
		layout: Layout{Time: "1"}, column: "Sales", next: "June 2024", notes: "line 5|lines 37-42",
	},
	"statistics office, padded": {
		above: "Tabelle: 61111-0002;;\nVerbraucherpreisindex: Monate;;\n;;\nJahr;Monat;Index\n;;2020=100\n", row: "%Y;%m;€", step: "1mo",
		below:  "__________;;\n(C) Das Amt, 2024;;\nStand: 01.07.2024 / 10:00:00;;\n",
		layout: Layout{Time: "Jahr,Monat"}, column: "Index", next: "2024\t06", notes: "line 5|lines 36-38",
	},
	"year and period":  {above: "Series ID,Year,Period,Value\n", row: "LN14,%Y,M%m,$", step: "1mo", layout: Layout{Time: "Year,Period"}, column: "Value", next: "2024\tM06"},
	"year and quarter": {above: "year,quarter,gdp\n", row: "%Y,§,$", step: "1q", layout: Layout{Time: "year,quarter"}, column: "gdp", next: "2029\t2"},
	"month and year":   {above: "Month,Year,y\n", row: "%b,%Y,$", step: "1mo", layout: Layout{Time: "Month,Year"}, column: "y", next: "Jun\t2024"},
	"year and week":    {above: "YEAR,WEEK,cases\n", row: "%G,%-V,$", step: "1w", layout: Layout{Time: "YEAR,WEEK"}, column: "cases", next: "2022\t26"},
	"regions with a source below": {
		above: "region,year,y\n", row: "North,20@,$", below: "\nSource: the office,,\nFigures are rounded,,\n", column: "y", notes: "lines 33-34",
	},
	"summary rows": {above: "day,y\n", row: "%F,$", below: "Mean,12.7\nMax,15.5\n", layout: Layout{Time: "day"}, column: "y", next: "2021-12-31", notes: "lines 32-33"},

	"central bank, details below the header": {
		above: "\"Series Description\",\"Yield, 10-year\"\n\"Unit:\",\"Percent\"\n\"Multiplier:\",\"1\"\n\"Currency:\",\"NA\"\n\"Time Period\",\"RIF_N.B\"\n", row: "%F,$",
		layout: Layout{Time: "Time Period"}, column: "RIF_N.B", next: "2021-12-31", notes: "above line 5",
	},
	"central bank, no name for the dates": {
		above: ",BBK.SU0112,BBK.SU0112_FLAGS\n,Discount rate,\nunit,PC,\nunit multiplier,0,\nlast update,2024-01-02 10:00:00,\n", row: "%Y-%m,$,", step: "1mo",
		below: "General: Rates at the end of the month.,,\n", layout: Layout{Time: "1"}, column: "2", next: "2024-06",
	},
	"central bank, sections": {
		above: "\"TERMS AND CONDITIONS\"\n\"see the site\"\n\n\"SERIES\"\n\"id\",\"label\"\n\"FXUS\",\"USD/CAD\"\n\n\"OBSERVATIONS\"\n\"date\",\"FXUS\"\n", row: "\"%F\",\"$\"",
		layout: Layout{Time: "date"}, column: "FXUS", next: "2021-12-31",
	},
	"share prices under three lines of names": {
		above: "Price,Close,Volume\nTicker,ACME,ACME\nDate,,\n", row: "%F,$,100", layout: Layout{Time: "Date"}, column: "Close", next: "2021-12-31",
	},
	"a mark in the first row": {
		above: "DATE,rate,y\n2021-11-30,.,.\n", row: "%F,1.5,$", options: Options{Missing: "."}, layout: Layout{Time: "DATE"}, column: "y", next: "2021-12-31",
	},

	"logger with a line about itself": {
		above: "\"TOA5\",\"shed\",\"1234\",\"Hourly\"\n\"TIMESTAMP\",\"RECORD\",\"AirT\",\"RH\"\n\"TS\",\"RN\",\"Deg C\",\"%\"\n\"\",\"\",\"Avg\",\"Smp\"\n", row: "\"%F %T\",@,$,\"NAN\"", step: "1h",
		layout: Layout{Time: "TIMESTAMP"}, column: "AirT", next: "2021-12-02 06:00:00", notes: "lines 3-4",
	},
	"logger with numbered events": {
		above: "\"Plot Title: 1077\"\n\"#\",\"Date Time, GMT-05:00\",\"Temp\",\"Stopped\"\n", row: "@,%D %r,$,", step: "1h", below: "31,12/02/21 05:58:12 AM,,Logged\n",
		options: Options{DateOrder: MonthFirst}, layout: Layout{Time: "Date Time, GMT-05:00"}, column: "Temp", next: "12/02/21 06:00:00 AM", notes: "line 33",
	},
	"logger with day numbers": {above: "", row: "101,%Y,%-j,%-H%M,$", step: "1h", layout: Layout{Time: "2,3,4", TimeFormat: "%Y %j %H%M"}, column: "5", next: "2021\t336\t600"},
	"logger that restarts": {
		above: "time,y\n2021-11-30 23:00,\n# power lost\ntime,y\n", row: "%F %R,$", step: "1h", layout: Layout{Time: "time"}, column: "y", next: "2021-12-02 06:00", notes: "line 3|again, on line 4",
	},
	"dashes for units":                  {above: "site,day,y\n,,-\n", row: "A,%F,$", layout: Layout{Sequence: "site", Time: "day"}, column: "y", notes: "line 2"},
	"a code above times in an odd form": {above: "time,y\nseries id,4410921\n", row: "%Y%m%d:%H%M,$", column: "y", notes: "line 2"},
	"numbered footnotes":                {above: "n,y\n", row: "@,$", below: "\n1,Provisional\n2,Revised in 2020\n", column: "y", notes: "lines 33-34"},
	"a note that starts with a year":    {above: "n;y\n", row: "@;€", below: "2023: provisional;\n", column: "y", notes: "line 32"},
	"units spelt out":                   {above: "y\nmetres\n", row: "$", column: "y", notes: "line 2"},
	"heights before the dates":          {above: "y,z,date\n2,10,height\n", row: "$,1,%F", column: "y", notes: "line 2"},
	"remarks of several lines":          {above: "y;note\n", row: "$;\"pump 3 failed, at 5\npump 4 failed, at 6\n\npump 5 failed, at 7\nok\"", column: "y"},
	"a clock with points":               {above: "Date;Time;y\n", row: "%F;%H.%M.%S;€", step: "1h", layout: Layout{Time: "Date,Time"}, column: "y", next: "2021-12-02\t06.00.00"},
	"month first":                       {above: "MM DD YYYY y\n", row: "%m %d %Y $", layout: Layout{Time: "MM,DD,YYYY"}, column: "y", next: "12\t31\t2021"},
	"mast with heights":                 {above: "time,speed,gust\nheight,10,10\n", row: "%F,$,20", column: "speed", notes: "line 2"},
	"mast with bare heights":            {above: "time,speed,gust\n,10,10\n", row: "%F,$,20", column: "speed", notes: "line 2"},
	"numbered steps with heights":       {above: "t,speed\nheight (m),10\n", row: "@,$", column: "speed", notes: "line 2"},
	"units of one column":               {above: "site,depth\n,m\n", row: "A,$", column: "depth", notes: "line 2"},
	"units in brackets":                 {above: "x y\n[furlong] [grain]\n", row: "$ 2", column: "x", notes: "line 2"},
	"date and time":                     {above: "Date;Time;y;;\n", row: "%d/%m/%Y;%H.%M.%S;€;;", step: "1h", below: ";;;;\n", layout: Layout{Time: "Date,Time", TimeFormat: "%d/%m/%Y %H.%M.%S"}, column: "y", next: "02/12/2021\t06.00.00"},
	"time before date":                  {above: "Time,Date,y\n", row: "%-I:%M %p,%e %b %Y,$", step: "1h", layout: Layout{Time: "Time,Date"}, column: "y", next: "6:00 AM\t2 Dec 2021"},
	"names in quotes of several lines":  {above: "\"Day\",\"Level\n\n(m)\"\n", row: "%F,$", layout: Layout{Time: "day"}, column: "level (m)", next: "2021-12-31"},
}

func TestPublishedForms(t *testing.T) {
	for name, p := range publications {
		for ending, text := range map[string]string{"LF": p.text(), "CRLF": strings.ReplaceAll(p.text(), "\n", "\r\n")} {
			t.Run(name+"/"+ending, func(t *testing.T) {
				s, err := Split(mustRead(t, text, &p.options), p.layout)
				if err != nil {
					t.Fatal(err)
				}
				y, err := s.Table.Matrix([]string{p.column}, s.Sequences[0].RowsByStep())
				if err != nil {
					t.Fatal(err)
				}
				values := slices.DeleteFunc(y.RawMatrix().Data, math.IsNaN)
				for k, v := range values {
					if v != measurement(k) || len(values) != publishedRows || s.Skipped > 0 {
						t.Fatalf("%d steps skipped, and the values %v", s.Skipped, values)
					}
				}
				if q := s.Sequences[0]; p.next != "" {
					wantText(t, throughJSON(t, q.Clock).Text(q.Len()), p.next)
				}
				notes := strings.Join(append(s.Table.Notes(), s.Notes...), "\n")
				for part := range strings.SplitSeq(p.notes, "|") {
					if !strings.Contains(notes, part) {
						t.Errorf("the notes lack %q:\n%s", part, notes)
					}
				}
			})
		}
	}
}
